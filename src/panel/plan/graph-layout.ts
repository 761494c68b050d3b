import { Graph, layout, type Point } from "@dagrejs/dagre";

export const NODE_HEIGHT = 42;
const NODE_WIDTH = 100;
const SMALL_PLAN = 5;
/** How far a drawing may be squeezed or stretched sideways to fill its room. Past the least, it scrolls. */
const SCALE = { least: 0.74, comfortable: 1.1, most: 2.6 };

export interface Link {
  id: string;
  after: string[];
}

export interface Drawing {
  across: boolean;
  width: number;
  height: number;
  nodeWidth: number;
  /** The top left corner of each node, in the order given. */
  corners: Point[];
  edges: { from: number; to: number; points: Point[] }[];
}

/** The longest chain before each node. A plan that is being edited may have a cycle, so the rounds are counted. */
function computeDepths(count: number, pairs: { from: number; to: number }[]): number[] {
  const depths = new Array<number>(count).fill(0);
  for (let round = 0; round <= count; round++) {
    const short = pairs.filter(({ from, to }) => (depths[to] ?? 0) <= (depths[from] ?? 0));
    if (short.length === 0) return depths;
    for (const { from, to } of short) depths[to] = Math.max(depths[to] ?? 0, (depths[from] ?? 0) + 1);
  }
  return depths.fill(0);
}

function draw(links: Link[], across: boolean): Drawing {
  const graph = new Graph();
  graph.setGraph(
    across ? { rankdir: "LR", nodesep: 10, ranksep: 24, edgesep: 4 } : { nodesep: 8, ranksep: 28, edgesep: 4 },
  );
  // Nodes are named by index, because ids come from models and the library keeps names in plain objects.
  for (const index of links.keys()) graph.setNode(`n${index}`, { width: NODE_WIDTH, height: NODE_HEIGHT });
  const pairs = links.flatMap(({ after }, to) =>
    links.flatMap(({ id }, from) => (from !== to && after.includes(id) ? [{ from, to }] : [])),
  );
  const depths = computeDepths(links.length, pairs);
  // Left alone, the library draws a task as late as it could start. It starts as early as it can.
  for (const { from, to } of pairs)
    graph.setEdge(`n${from}`, `n${to}`, { minlen: Math.max(1, (depths[to] ?? 0) - (depths[from] ?? 0)) });
  // Untangling shuffles the tasks, and a small plan reads best in its own order.
  layout(graph, { disableOptimalOrderHeuristic: links.length <= SMALL_PLAN });
  const centre = (index: number): Point => graph.node(`n${index}`);
  const side = (index: number, sign: number): Point => {
    const { x, y } = centre(index);
    return across ? { x: x + (sign * NODE_WIDTH) / 2, y } : { x, y: y + (sign * NODE_HEIGHT) / 2 };
  };
  return {
    across,
    width: graph.graph().width,
    height: graph.graph().height,
    nodeWidth: NODE_WIDTH,
    corners: links.map((_, index) => ({ x: centre(index).x - NODE_WIDTH / 2, y: centre(index).y - NODE_HEIGHT / 2 })),
    edges: pairs.map(({ from, to }) => {
      // The library's points alternate between the gaps and the ranks. Only the ranks have nodes to steer around.
      const passes = (graph.edge(`n${from}`, `n${to}`).points as Point[]).slice(1, -1).filter((_, index) => index % 2);
      const lanes = passes.flatMap(({ x, y }) =>
        [-1, 1].map((sign) =>
          across ? { x: x + (sign * NODE_WIDTH) / 2, y } : { x, y: y + (sign * NODE_HEIGHT) / 2 },
        ),
      );
      return { from, to, points: [side(from, 1), ...lanes, side(to, -1)] };
    }),
  };
}

/** Left to right, and top to bottom. */
export function drawBothWays(links: Link[]): [Drawing, Drawing] {
  return [draw(links, true), draw(links, false)];
}

/** The drawing that suits the room, stretched to it. */
export function fitted([across, down]: [Drawing, Drawing], room: number): Drawing {
  const drawing = across.width * SCALE.comfortable <= room || across.width < down.width ? across : down;
  const scale = Math.min(Math.max(room / drawing.width, SCALE.least), SCALE.most);
  const moved = ({ x, y }: Point): Point => ({ x: x * scale, y });
  return {
    ...drawing,
    width: Math.floor(drawing.width * scale),
    nodeWidth: Math.floor(drawing.nodeWidth * scale),
    corners: drawing.corners.map(moved),
    edges: drawing.edges.map((edge) => ({ ...edge, points: edge.points.map(moved) })),
  };
}

/** An SVG path through the points, with an arrowhead at the last. */
export function drawPath(points: Point[], across: boolean): string {
  const curves = points.map(({ x, y }, index) => {
    const last = points[index - 1];
    if (!last) return `M${x},${y}`;
    const midX = (last.x + x) / 2;
    const midY = (last.y + y) / 2;
    return across ? `C${midX},${last.y} ${midX},${y} ${x},${y}` : `C${last.x},${midY} ${x},${midY} ${x},${y}`;
  });
  return curves.join("") + (across ? "m-4,-3 l4,3 l-4,3" : "m-3,-4 l3,4 l3,-4");
}
