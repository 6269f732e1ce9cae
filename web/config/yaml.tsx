import { type UseQueryResult, useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "react-aria-components";
import { create } from "zustand";
import { WHILE_OPEN } from "../api/reads.ts";
import { onUserLeave, rawApi } from "../api/session.ts";
import { Field } from "../ui/field.tsx";
import { confirmThen } from "../ui/overlays.tsx";
import { Section } from "../ui/page.tsx";
import { Act } from "../ui/parts.tsx";
import { Fault, Loaded } from "../ui/states.tsx";
import { review } from "./review.tsx";

interface Source {
  text: string;
  version: number;
}

/** Kept outside the component, so that the draft survives a visit to another page. */
const useDraft = create<{ draft?: Source | undefined }>(() => ({}));
const dropDraft = (): void => useDraft.setState({ draft: undefined });

onUserLeave(dropDraft);
addEventListener("beforeunload", (event) => useDraft.getState().draft && event.preventDefault());

/** The current configuration, or an earlier version. */
export function useYaml(version?: number): UseQueryResult<Source> {
  return useQuery({
    ...WHILE_OPEN,
    queryKey: ["config", "yaml", version],
    async queryFn() {
      const headers = { accept: "application/yaml" };
      const response = await (version === undefined
        ? rawApi("GET /api/config", { headers })
        : rawApi("GET /api/config/versions/{version}", { params: { version }, headers }));
      return { text: await response.text(), version: Number(response.headers.get("ETag")?.match(/\d+/)) };
    },
  });
}

export function Yaml(): ReactNode {
  const read = useYaml();
  return (
    <Section
      title="The whole configuration"
      about="You see what would change before anything does. Comments are not kept."
    >
      <Loaded read={read}>{(stored) => <Editor stored={stored} />}</Loaded>
    </Section>
  );
}

function Editor({ stored }: { stored: Source }): ReactNode {
  const { draft } = useDraft();
  const { text, version } = draft ?? stored;
  const checking = useMutation({
    mutationFn: () =>
      review("PUT /api/config", { body: new Blob([text]) }, { basis: version, onApplied: dropDraft }),
  });
  function discard(): void {
    confirmThen("Discard your edits?", "Discard", "The text goes back to what is stored.", async () => {
      dropDraft();
      checking.reset();
    });
  }
  return (
    <div className="stack source">
      <Field
        label="Configuration"
        hint={`Version ${version}${draft ? ", edited" : ""}`}
        rows={18}
        spellCheck="false"
        autoCorrect="off"
        value={text}
        onChange={(typed) =>
          useDraft.setState({ draft: typed === stored.text ? undefined : { text: typed, version } })
        }
      />
      <Fault>{checking.error?.message}</Fault>
      <div className="actions">
        <Button
          className="button primary"
          aria-disabled={checking.isPending}
          onPress={() => checking.isPending || checking.mutate()}
        >
          Review changes
        </Button>
        {draft && <Act onPress={discard}>Discard edits</Act>}
      </div>
    </div>
  );
}
