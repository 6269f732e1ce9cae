// Empty, loading and error states.
import type { UseQueryResult } from "@tanstack/react-query";
import { Component, type ReactNode } from "react";
import { Button } from "react-aria-components";
import { Icon, type IconName } from "./icon.tsx";

interface EmptyProps {
  icon: IconName;
  title: string;
  /** A hint on how to add content. */
  children?: ReactNode;
  action?: ReactNode;
}

export function Empty({ icon, title, children, action }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <Icon name={icon} />
      <p className="title">{title}</p>
      {children && <p>{children}</p>}
      {action}
    </div>
  );
}

export function Loading(): ReactNode {
  return <p className="empty slow">Loading…</p>;
}

export function Fault({ children }: { children: string | undefined }): ReactNode {
  return (
    children && (
      <p role="alert" className="fault">
        {children}
      </p>
    )
  );
}

interface LoadedProps<Data> {
  read: Pick<UseQueryResult<Data>, "data" | "failureReason"> & { refetch(): unknown };
  children(data: Data): ReactNode;
}

/** Renders a query's data. If a refetch fails, the last data stays below the error. */
export function Loaded<Data>({ read, children }: LoadedProps<Data>): ReactNode {
  const { data, failureReason } = read;
  return (
    <>
      {failureReason && <Failed reason={failureReason.message} action="Try again" onPress={read.refetch} />}
      {data === undefined ? !failureReason && <Loading /> : children(data)}
    </>
  );
}

/** Keeps the rest of the app usable when a part throws, or its script is gone because a new version is out. */
export class Boundary extends Component<{ children: ReactNode }, { broken: boolean }> {
  override state = { broken: false };

  static getDerivedStateFromError(): { broken: boolean } {
    return { broken: true };
  }

  override render(): ReactNode {
    if (!this.state.broken) return this.props.children;
    const reason = "You may be offline, or Dormouse may have been updated.";
    return <Failed reason={reason} action="Reload" onPress={() => location.reload()} />;
  }
}

function Failed({
  reason,
  action,
  onPress,
}: {
  reason: string;
  action: string;
  onPress(): unknown;
}): ReactNode {
  const retry = (
    <Button className="button outlined" onPress={() => onPress()}>
      {action}
    </Button>
  );
  return (
    <div role="alert">
      <Empty icon="notice" title="This could not be loaded" action={retry}>
        {reason}
      </Empty>
    </div>
  );
}
