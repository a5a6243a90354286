// The data that the page is given. `docs/explain.md` describes the answers under "As data".

export interface Position {
  path: string;
  line: number;
  column: number;
}

/** Any node that an answer names. */
export interface Mention {
  id: number;
  text: string;
  place: Position;
  knowledge?: string;
  value?: string;
  rule?: string;
  reason?: string;
}

export interface Link extends Mention {
  relation: string;
  facts?: string[];
  derive?: { from: number; rule: string };
}

export interface Cause {
  chain: Mention[];
  omitted: number;
  why: string;
  advice: string;
}

export interface Outcome {
  body?: string;
  baked?: { id: number; text: string; call?: Mention }[];
  result?: number;
  state: string;
  forms: Link[];
  remarks: string[];
  made_from?: Mention[];
  calls?: Mention[];
  causes?: Cause[];
  more_causes?: boolean;
}

export interface Report extends Mention {
  type: string;
  docs?: string;
  errors?: string[];
  facts?: string[];
  links: Link[];
  outcomes: Outcome[];
}

export type Named = [name: string, what: string, id: number, file: number, line: number];

export interface Outline {
  nodeCount: number;
  blockNodes: number;
  files: { path: string; name: string }[];
  faulty: number[];
  places: Record<"source" | "residual", [id: number, start: number, end: number][]>;
}

/** A node's run of pieces in a pane, and its position among the pane's places. */
export interface Place {
  id: number;
  start: number;
  end: number;
  order: number;
}

/** Where the keyboard is. Each entry of the browser's history keeps one. */
export interface Focus {
  pane: "source" | "residual";
  /** Which place of that pane, as a shared node has several. */
  order?: number;
  /** Which control of the details, if the keyboard is there. */
  control?: number;
  /** A key made the entry, and the next key may replace it. */
  isStep?: boolean;
}

export type Child = Node | string | false | undefined;
