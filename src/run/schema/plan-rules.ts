import { globFault, matcher, overlap } from "../glob";
import { LIMITS } from "../limits";
import { type Contract, type Plan, RESERVED_IDS, RESERVED_KEY, type RoleCard, type TaskSpec } from "./plan";

export interface PlanFault {
  message: string;
  /** The ids of the tasks concerned. */
  tasks: string[];
}

/** Every id that `id` depends on, at any distance. It holds `id` itself only on a cycle. */
export function ancestors(tasks: readonly TaskSpec[], id: string): Set<string> {
  const getDependencies = (of: string): string[] => tasks.find((task) => task.id === of)?.depends_on ?? [];
  const found = new Set(getDependencies(id));
  for (const ancestor of found) for (const next of getDependencies(ancestor)) found.add(next);
  return found;
}

const repeats = (names: string[]): string[] => [...new Set(names.filter((name, at) => names.indexOf(name) < at))];

function* taskFaults(task: TaskSpec, plan: Plan, roles: readonly RoleCard[]): Generator<string> {
  if (!/^[a-z0-9][\w.-]{0,63}$/i.test(task.id)) yield "needs an id of at most 64 letters, digits, - and _";
  if (RESERVED_IDS.includes(task.id.toLowerCase())) yield "has a reserved id; choose another";
  if (!task.title.trim() || !task.description.trim()) yield "needs a title and a description";
  const role = roles.find(({ name }) => name === task.role);
  if (!role) yield `has the unknown role "${task.role}"; the roles are ${roles.map(({ name }) => name).join(", ")}`;
  else if (!role.writes && task.owns.length > 0) yield `owns files, but the role ${role.name} only reads`;
  for (const glob of task.owns) {
    const fault = globFault(glob);
    if (fault) yield `owns "${glob.slice(0, 80)}", which ${fault}`;
  }
  for (const id of task.depends_on)
    if (!plan.tasks.some((other) => other.id === id)) yield `depends on "${id}", which is no task`;
  for (const key of task.uses)
    if (!plan.contracts.some((contract) => contract.key === key)) yield `uses "${key}", which is no contract`;
}

function* contractFaults({ key, path }: Contract): Generator<string> {
  if (RESERVED_KEY.test(key)) yield "has a key in a namespace that Crewboard uses; choose another, such as api/…";
  if (path === undefined) return;
  const fault = /[*?]|\/$/.test(path) ? "must name one file" : globFault(path);
  if (fault) yield `has the path "${path}", which ${fault}`;
}

function* graphFaults(tasks: readonly TaskSpec[], finished: readonly string[]): Generator<PlanFault> {
  const before = new Map(tasks.map(({ id }) => [id, ancestors(tasks, id)]));
  const follows = (a: TaskSpec, b: TaskSpec): boolean => before.get(a.id)?.has(b.id) === true;
  const cycle = tasks.filter((task) => follows(task, task)).map(({ id }) => id);
  if (cycle.length > 0)
    yield { tasks: cycle, message: `These tasks depend on each other in a cycle: ${cycle.join(", ")}.` };
  const open = tasks.filter(({ id }) => !finished.includes(id));
  for (const [index, a] of open.entries()) {
    for (const b of open.slice(index + 1)) {
      const shared = !follows(a, b) && !follows(b, a) && overlap(a.owns, b.owns);
      if (!shared) continue;
      yield {
        tasks: [a.id, b.id],
        message: `Tasks "${a.id}" and "${b.id}" could run at once, and their scopes overlap (${shared.join(" and ")}). Give those files one owner, or make one task depend on the other.`,
      };
    }
  }
}

/** What is wrong with a plan, whoever wrote it. The scopes of `finished` tasks are free for others. */
export function planFaults(plan: Plan, roles: readonly RoleCard[], finished: readonly string[] = []): PlanFault[] {
  const whole = (message: string): PlanFault => ({ tasks: [], message });
  const { tasks, contracts } = plan;
  if (tasks.length === 0) return [whole("A plan needs at least one task.")];
  if (tasks.length > LIMITS.tasks) return [whole(`A run has at most ${LIMITS.tasks} tasks, not ${tasks.length}.`)];
  if (JSON.stringify(plan).length > LIMITS.planCharacters)
    return [whole(`A plan has at most ${LIMITS.planCharacters} characters. Shorten it.`)];
  const paths = contracts.flatMap(({ path }) => path?.toLowerCase() ?? []);
  return [
    ...repeats(tasks.map(({ id }) => id.toLowerCase())).map((id) => ({
      tasks: [id],
      message: `Two tasks have the id "${id}".`,
    })),
    ...tasks.flatMap((task) =>
      [...taskFaults(task, plan, roles)].map((fault) => ({ tasks: [task.id], message: `Task "${task.id}" ${fault}.` })),
    ),
    ...repeats(contracts.map(({ key }) => key)).map((key) => whole(`Two contracts have the key "${key}".`)),
    ...repeats(paths).map((path) => whole(`Two contracts have the path "${path}".`)),
    ...contracts.flatMap((contract) =>
      [...contractFaults(contract)].map((fault) => whole(`Contract "${contract.key}" ${fault}.`)),
    ),
    ...tasks.flatMap(({ id, owns }) =>
      // A wide glob may cover a contract's file, which is protected all the same. Naming it shows a wrong intent.
      paths.filter(matcher(owns.filter((glob) => !/[*?]|\/$/.test(glob)))).map((path) => ({
        tasks: [id],
        message: `Task "${id}" owns ${path}, which is a contract's file. Only Crewboard writes it: take it out of the scope.`,
      })),
    ),
    ...(plan.checks.some((check) => !check.trim()) ? [whole("A check is empty. Give it a command or drop it.")] : []),
    ...graphFaults(tasks, finished),
  ];
}
