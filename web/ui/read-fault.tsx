import type { ReactNode } from "react";
import { Button } from "react-aria-components";

interface Read {
  failureReason: Error | null;
  refetch(): unknown;
}

/** Shows a query's error from its first failure on, even while it is retrying. */
export function ReadFault({ read }: { read: Read }): ReactNode {
  if (!read.failureReason) return null;
  return (
    <p role="alert" className="fault">
      {read.failureReason.message}{" "}
      <Button className="link" onPress={() => read.refetch()}>
        Reload
      </Button>
    </p>
  );
}
