import { posix } from "node:path";
import * as vscode from "vscode";
import type { Hunk, ProposedFile } from "../../engine/index";
import { counted } from "../../run/views/wording";
import { oneLine } from "../messages";
import type { Group } from "./grouping";
import { describeSize, isUndecided, undecidedHunks } from "./layout";
import type { Remark } from "./remarks";
import type { InlineReview } from "./review";
import { reviewUri } from "./uris";

/** Commands in a row's menu are given the row, and find their file or group in it. */
export interface Row extends vscode.TreeItem {
  path?: string;
  group?: Group;
  parent?: Row;
  children?: Row[];
}

const KINDS: Record<ProposedFile["kind"], { badge: string; word: string; colour: string }> = {
  added: { badge: "A", word: "Added", colour: "gitDecoration.addedResourceForeground" },
  changed: { badge: "M", word: "Modified", colour: "gitDecoration.modifiedResourceForeground" },
  removed: { badge: "D", word: "Deleted", colour: "gitDecoration.deletedResourceForeground" },
  renamed: { badge: "R", word: "Renamed", colour: "gitDecoration.renamedResourceForeground" },
};

export function icon(name: string, colour?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(name, colour ? new vscode.ThemeColor(colour) : undefined);
}

function describeProgress(review: InlineReview, files: ProposedFile[]): string | undefined {
  const decisions = review.listDecisionsIn(files);
  const count = (state: Hunk["state"]): number => decisions.filter(([first]) => first.state === state).length;
  if (count("undecided") === decisions.length) return undefined;
  if (count("undecided") > 0) return `${count("undecided")} of ${decisions.length} left`;
  if (count("accepted") === 0) return "rejected";
  return count("rejected") === 0 ? "accepted" : `${count("accepted")} of ${decisions.length} accepted`;
}

function isDecidable(review: InlineReview, files: ProposedFile[]): boolean {
  return review.listDecisionsIn(files).some((hunks) => isUndecided(hunks[0]) && review.canDecide(hunks));
}

function inConflict(review: InlineReview, file: ProposedFile): boolean {
  return undecidedHunks([file]).some(({ id }) => review.conflicts.has(id));
}

export function createDecoration(review: InlineReview, file: ProposedFile): vscode.FileDecoration {
  const decoration = (badge: string, word: string, colour: string): vscode.FileDecoration =>
    new vscode.FileDecoration(badge, word, new vscode.ThemeColor(colour));
  if (inConflict(review, file)) return decoration("!", "Conflict", "gitDecoration.conflictingResourceForeground");
  if (undecidedHunks([file]).length > 0)
    return decoration(KINDS[file.kind].badge, KINDS[file.kind].word, KINDS[file.kind].colour);
  const taken = file.hunks.some(({ state }) => state === "accepted");
  return decoration(taken ? "✓" : "✕", "Decided", "descriptionForeground");
}

function fileRow(review: InlineReview, file: ProposedFile, remarks: Remark[]): Row {
  const { path, from } = file;
  const open = remarks.filter((remark) => remark.path === path && !remark.settled);
  const folder = review.grouping === "task" && path.includes("/") && posix.dirname(path);
  const size = from && file.opaque ? undefined : describeSize(file);
  const status = inConflict(review, file) ? "conflict" : (describeProgress(review, [file]) ?? size);
  const notes = open.length > 0 && counted(open.length, "note");
  return {
    path,
    id: `file ${path}`,
    label: posix.basename(path),
    description: [
      file.hunks.some(({ fresh }) => fresh) && "revised",
      status,
      file.generated && "generated",
      notes,
      from && `from ${posix.dirname(from) === posix.dirname(path) ? posix.basename(from) : from}`,
      folder,
    ]
      .filter(Boolean)
      .join(" · "),
    tooltip: [`${path} (${describeSize(file) || KINDS[file.kind].word})`, ...open.map(({ title }) => title)].join(
      " • ",
    ),
    // Under the document's own address, the editor would show a padlock in place of the badge.
    resourceUri: reviewUri(path).with({ query: "row" }),
    iconPath: open.some(({ serious }) => serious) ? icon("warning", "list.warningForeground") : vscode.ThemeIcon.File,
    contextValue: isDecidable(review, [file]) ? "file undecided" : "file",
    command: { title: "Review", command: "crewboard.reviewChanges", arguments: [path] },
  };
}

export function groupRows(review: InlineReview, remarks: Remark[]): Row[] {
  const { grouping } = review;
  const groups = review.groups();
  const rows = groups.flatMap((group): Row[] => {
    const children = group.files.map((file) => fileRow(review, file, remarks));
    if (grouping === "folder" && group.id === ".") return children;
    const done = undecidedHunks(group.files).length === 0;
    const row: Row = {
      group,
      children,
      id: `${grouping} ${group.id}`,
      label: oneLine(group.title),
      description: describeProgress(review, group.files) ?? group.role ?? counted(group.files.length, "file"),
      iconPath: grouping === "folder" ? icon("symbol-folder") : icon(done ? "pass" : "circle-large"),
      collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
      contextValue: isDecidable(review, group.files) ? `${grouping} undecided` : grouping,
    };
    for (const child of children) child.parent = row;
    return [row];
  });
  return rows.sort((a, b) => Number(!a.children) - Number(!b.children));
}
