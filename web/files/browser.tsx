import { type ReactNode, useState } from "react";
import { Button, FileTrigger } from "react-aria-components";
import { change, useRead } from "../api/reads.ts";
import type { Output } from "../api/routes.ts";
import { download, getFileName } from "../attachments/files.ts";
import { goTo, toHref, useRoute } from "../route.ts";
import { counted, dotted, formatBytes, formatDay } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { Menu } from "../ui/menu.tsx";
import { confirmThen, report, toast } from "../ui/overlays.tsx";
import { Row, Section } from "../ui/page.tsx";
import { Act, List, Search } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { editText, newText, readText, saveFile } from "./editor.tsx";

type StoredFile = Output<"GET /api/files">["files"][number];

const VERSIONS = ".versions";
const LARGEST_EDITED = 256 * 1024;

export function FileBrowser(): ReactNode {
  const { folder = "" } = useRoute();
  const read = useRead("GET /api/files", { query: { folder } });
  const [searchText, setSearchText] = useState("");
  const { used, quota } = read.data ?? {};
  const actions = !isVersion(folder) && (
    <>
      <Act icon="plus" onPress={() => newText(folder)}>
        New file
      </Act>
      <FileTrigger allowsMultiple onSelect={(chosen) => void uploadAll(folder, [...(chosen ?? [])])}>
        <Button className="button primary">
          <Icon name="export" /> Upload
        </Button>
      </FileTrigger>
    </>
  );
  return (
    <Section
      title="Workspace"
      about={dotted(
        "Your agents read and write here",
        used && quota && `${formatBytes(used.bytes)} of ${formatBytes(quota.bytes)}`,
      )}
      actions={actions}
    >
      <Search label="Find a file by name" onSearch={setSearchText} />
      {folder && <Trail folder={folder} />}
      <Loaded read={read}>
        {({ files }) => <Contents files={files} folder={folder} searchText={searchText} />}
      </Loaded>
    </Section>
  );
}

function Trail({ folder }: { folder: string }): ReactNode {
  const names = folder.split("/");
  return (
    <nav aria-label="Folder">
      <a href={hrefOfFolder("")}>Workspace</a>
      {names.map((name, depth) => (
        <span key={depth}>
          {" / "}
          <a href={hrefOfFolder(names.slice(0, depth + 1).join("/"))}>{name}</a>
        </span>
      ))}
    </nav>
  );
}

/** Lists a folder's subfolders and files or, in a search, every match below it. */
function Contents({
  files,
  folder,
  searchText,
}: {
  files: StoredFile[];
  folder: string;
  searchText: string;
}): ReactNode {
  const start = folder ? folder.length + 1 : 0;
  const matching = files.filter(({ path }) => path.toLowerCase().includes(searchText.toLowerCase()));
  const entries = Map.groupBy(matching, ({ path }) =>
    searchText ? path : path.slice(0, path.indexOf("/", start) + 1) || path,
  );
  const isFolder = (path: string): boolean => path.endsWith("/");
  const sorted = [...entries].sort(([a], [b]) => Number(isFolder(b)) - Number(isFolder(a)));
  const vacancy = isVersion(folder) ? "No earlier version is kept" : "There is nothing here";
  const empty = <Empty icon="folder" title={searchText ? "No file has that in its name" : vacancy} />;
  return (
    <List label="Files" items={sorted} empty={empty}>
      {([path, held]) =>
        isFolder(path) ? (
          <Row
            key={path}
            title={
              <a className="plain actions" href={hrefOfFolder(path.slice(0, -1))}>
                <Icon name="folder" /> {path.slice(start, -1)}
              </a>
            }
            detail={counted(held.length, "file")}
          />
        ) : (
          held.map((file) => <FileRow key={path} file={file} name={path.slice(start) || getFileName(path)} />)
        )
      }
    </List>
  );
}

function FileRow({
  file: { path, type, size, unreadable, at },
  name,
}: {
  file: StoredFile;
  name: string;
}): ReactNode {
  const current = !isVersion(path);
  const editable = current && !unreadable && size <= LARGEST_EDITED && !/^image\/|pdf/.test(type);
  const erase = (): void =>
    confirmThen(`Delete ${name}?`, "Delete", "It goes for good, with any earlier versions.", () =>
      change("DELETE /api/files", { query: { path } }),
    );
  return (
    <Row title={name} detail={dotted(formatBytes(size), formatDay(at), unreadable)}>
      <Menu
        label={`Actions for ${name}`}
        entries={[
          editable && {
            label: "Edit",
            icon: "edit",
            onAction: () => report(readText(path).then((version) => editText(path, version))),
          },
          { label: "Download", icon: "import", onAction: () => report(download(path)) },
          current && {
            label: "Earlier versions",
            icon: "clock",
            onAction: () => goTo({ page: "files", folder: `${VERSIONS}/${path}` }),
          },
          { label: "Delete", icon: "trash", danger: true, onAction: erase },
        ]}
      />
    </Row>
  );
}

/** Uploads one file at a time, since the Actor holds each in memory. A failure does not stop the rest. */
async function uploadAll(folder: string, files: File[]): Promise<void> {
  const faults: string[] = [];
  let replaced = 0;
  for (const file of files) {
    toast(`Uploading ${file.name}…`);
    await saveFile(`${folder}/${file.name}`, file).then(
      ({ previous }) => previous && replaced++,
      (error: Error) => faults.push(`${file.name}: ${error.message}`),
    );
  }
  const kept = replaced > 0 ? " What was replaced is kept as an earlier version." : "";
  toast(
    [`Uploaded ${counted(files.length - faults.length, "file")}.${kept}`, ...faults].join("\n"),
    faults.length > 0,
  );
}

function isVersion(path: string): boolean {
  return path.split("/")[0] === VERSIONS;
}

export function hrefOfFolder(folder: string): string {
  return toHref({ page: "files", folder: folder || undefined });
}
