import "./attachments.css";
import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useState } from "react";
import { Button } from "react-aria-components";
import { Icon } from "../ui/icon.tsx";
import { Literal } from "../ui/literal.tsx";
import { download, fetchFile, getFileName, isImage } from "./files.ts";

/** A file on a message. */
export function Attachment({ path }: { path: string }): ReactNode {
  const saving = useMutation({ mutationFn: () => download(path) });
  return (
    <>
      {isImage(path) && <Picture path={path} />}
      <Button
        className="file"
        aria-label={`Download ${getFileName(path)}`}
        isPending={saving.isPending}
        onPress={() => saving.mutate()}
      >
        <Icon name="import" /> <Literal text={getFileName(path)} />
      </Button>
      {saving.error && (
        <p role="alert" className="fault">
          {saving.error.message}
        </p>
      )}
    </>
  );
}

/** An image that fails to load is hidden. Its download button reports the error. */
function Picture({ path }: { path: string }): ReactNode {
  const [source, setSource] = useState<string>();
  useEffect(() => {
    const showing = new AbortController();
    fetchFile(path, showing.signal).then(
      (blob) => {
        const url = URL.createObjectURL(blob);
        showing.signal.addEventListener("abort", () => URL.revokeObjectURL(url));
        setSource(url);
      },
      () => {},
    );
    return () => showing.abort();
  }, [path]);
  return (
    source && (
      <img className="picture" src={source} alt={getFileName(path)} onError={() => setSource(undefined)} />
    )
  );
}
