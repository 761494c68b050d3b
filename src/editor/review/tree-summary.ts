import { posix } from "node:path";
import * as vscode from "vscode";
import type { NextStep, Proposal } from "../../engine/index";
import { type ChoiceStatus, describeRewritten, describeStale, listSome } from "../../run/views/choice-text";
import { counted } from "../../run/views/wording";
import { oneLine } from "../messages";
import { escapeMarkdown } from "./remarks";
import { icon, type Row } from "./tree-items";

// The rows of the Changes view that are about the proposal as a whole.

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

function withChildren(row: Row, children: Row[]): Row[] {
  row.children = children.map((child, index) => ({ ...child, id: `${row.id} ${index}`, parent: row }));
  return children.length > 0 ? [row] : [];
}

function linkTo(path: string, line?: number): vscode.Command {
  return { title: "Review", command: "crewboard.reviewChanges", arguments: [path, line] };
}

function toTooltip(...paragraphs: string[]): vscode.MarkdownString {
  return new vscode.MarkdownString(paragraphs.filter(Boolean).map(escapeMarkdown).join("\n\n"));
}

export function checksRow(choice: ChoiceStatus | undefined): Row {
  const row = (label: string, description: string, iconPath: vscode.ThemeIcon, command?: string): Row => ({
    id: "checks",
    label,
    description,
    iconPath,
    contextValue: command && "checks",
    command: command ? { title: label, command } : undefined,
  });
  if (!choice) return row("Checks", "comparing with your folder", icon("loading~spin"));
  const { checks, differences } = choice;
  if (!checks) {
    const why = differences.length > 0 ? `${oneLine(listSome(differences))} changed` : "run them";
    const stale = row("Checks are stale", why, icon("history", "list.warningForeground"), "crewboard.runChecks");
    return { ...stale, tooltip: `${describeStale(choice)} Click to run them.` };
  }
  if (checks.length === 0) return row("Not verified", "this run has no checks", icon("unverified"));
  const bad = checks.filter(({ outcome }) => outcome !== "passed");
  if (bad.length === 0 && choice.rewritten.length > 0) {
    const why = `the checks changed ${oneLine(listSome(choice.rewritten))}`;
    return {
      ...row("Not verified", why, icon("unverified"), "crewboard.showChecks"),
      tooltip: describeRewritten(choice),
    };
  }
  const commands = oneLine((bad.length > 0 ? bad : checks).map(({ command }) => command).join(", "));
  return bad.length > 0
    ? row("Checks failed", commands, icon("error", "testing.iconFailed"), "crewboard.showChecks")
    : row("Checks passed", commands, icon("pass-filled", "testing.iconPassed"), "crewboard.showChecks");
}

export function draftsRow(count: number): Row {
  return {
    id: "drafts",
    label: "Request Changes",
    description: `${counted(count, "comment")} to send`,
    iconPath: icon("send", "textLink.foreground"),
    command: { title: "Request Changes", command: "crewboard.requestChanges" },
  };
}

export function nextStepRows(steps: NextStep[]): Row[] {
  return steps.map((step, index) => ({
    id: `next ${index}`,
    label: oneLine(step.text),
    description: step.run?.command ?? step.path,
    iconPath: icon(step.run ? "terminal" : "go-to-file", "textLink.foreground"),
    command: { title: step.text, command: "crewboard.takeNextStep", arguments: [step] },
  }));
}

/** A proposal of one part needs no tour. */
export function tourRows({ tour }: Proposal, summary: string | undefined): Row[] {
  if (tour.length < 2) return [];
  const row: Row = {
    id: "tour",
    label: "Tour",
    description: summary && oneLine(summary),
    tooltip: summary && toTooltip(summary),
    iconPath: icon("map"),
    collapsibleState: Expanded,
  };
  const steps = tour.map(({ title, why, paths }, index) => ({
    label: `${index + 1}. ${title}`,
    description: oneLine(why || listSome(paths)),
    tooltip: toTooltip(why, listSome(paths)),
    command: linkTo(paths[0] ?? ""),
  }));
  return withChildren(row, steps);
}

export function withdrawnRows({ withdrawn }: Proposal): Row[] {
  const row: Row = {
    id: "withdrawn",
    label: "Withdrawn",
    description: `${counted(withdrawn.length, "hunk")} of the last revision`,
    iconPath: icon("discard"),
    collapsibleState: Expanded,
  };
  const reasons = new Map(withdrawn.map(({ path, why }) => [path, why]));
  const files = [...reasons].map(([path, why]) => ({
    label: posix.basename(path),
    description: why === "conflict" ? "no longer fitted your file" : "taken out by the team",
    tooltip: path,
    command: { title: "Show", command: "crewboard.showWithdrawn", arguments: [path] },
  }));
  return withChildren(row, files);
}

/** Comments on a file of the proposal are threads there too. */
export function commentRows({ comments }: Proposal): Row[] {
  const row: Row = {
    id: "comments",
    label: "Your comments",
    description: `${comments.filter(({ answer }) => answer).length} of ${comments.length} answered`,
    iconPath: icon("comment-discussion"),
    collapsibleState: Collapsed,
  };
  const children = comments.map(({ path, line, text, answer }) => ({
    label: oneLine(text, 60),
    description: answer ? oneLine(answer.text) : "sent",
    tooltip: toTooltip(`You: ${text}`, answer ? `${answer.task}: ${answer.text}` : ""),
    command: path === undefined ? undefined : linkTo(path, line),
  }));
  return withChildren(row, children);
}
