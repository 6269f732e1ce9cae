import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import { type ReactNode, type Ref, useId } from "react";
import { Form } from "react-aria-components";
import { Fault } from "../ui/states.tsx";

export type Values = Record<string, string>;
export type Action = UseMutationResult<unknown, Error, () => Promise<unknown>>;

/** Runs one action at a time for a group of controls, which share one error message. */
export function useAction(): Action {
  // The action can hold a password, so it is not cached.
  return useMutation({ mutationFn: (work: () => Promise<unknown>) => work(), gcTime: 0 });
}

interface Props {
  title: string;
  submit: string;
  action: Action;
  /** Shown until the action has been tried. */
  fault?: string | undefined;
  onSubmit(values: Values): Promise<unknown>;
  children: ReactNode;
  ref?: Ref<HTMLFormElement>;
}

export function ActionForm({ title, submit, action, fault, onSubmit, children, ref }: Props): ReactNode {
  const heading = useId();
  return (
    <Form
      ref={ref}
      className="card"
      aria-labelledby={heading}
      onSubmit={(event) => {
        event.preventDefault();
        const values = Object.fromEntries(new FormData(event.currentTarget)) as Values;
        if (!action.isPending) action.mutate(() => onSubmit(values));
      }}
    >
      <h2 id={heading}>{title}</h2>
      {children}
      <Fault>{action.isIdle ? fault : action.error?.message}</Fault>
      <button type="submit" className="button primary" aria-disabled={action.isPending}>
        {submit}
      </button>
    </Form>
  );
}
