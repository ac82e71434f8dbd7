// The JSON of proto/punctuate/v1/report.proto, as far as the page reads it. There, 64-bit integers
// are strings, and bytes are base64.

declare const Chart: typeof import("chart.js").Chart & {
  BasicPlatform: typeof import("chart.js").BasicPlatform;
};

interface Quantity {
  name: string;
  unit: string;
  gauge: boolean;
  // Set by the page: what to add to a channel's values.
  offset?: number;
}

interface World {
  task: string;
  name: string;
  encoding?: { bits?: number; program?: object; vector?: { min: number; max: number } };
  episodes_per_fitness: number;
  binary_score: boolean;
  minimise: boolean;
  simulated: boolean;
  measurements: Quantity[];
  trace_channels: Quantity[];
}

interface FittedParameter {
  name: string;
  unit: string;
  modelled: number;
  prior_deviation: number;
  mean: number;
  deviation: number;
}

interface Champion {
  controller: string;
  estimated_fitness: number;
  interval?: { low: number; high: number };
  basis: string;
  findings: string[];
  parameters: FittedParameter[];
}

interface RobotStatus {
  address: string;
  name: string;
  state: string;
  reason: string;
  live: (number | string)[];
}

interface RunStatus {
  state: string;
  reason: string;
  run_file: string;
  task: string;
  strategy: string;
  generation: number;
  generation_limit: number;
  thinking_seconds?: number;
  perfect_fitness: number;
  punctuations: number;
  robot_trials: string;
  robot_episodes: string;
  robot_seconds_used: number;
  robot_seconds_left: number;
  aborted_seconds: number;
  champion?: Champion;
  robots: RobotStatus[];
  gate: string;
  help: string;
  continue_command: string;
  resume_command: string;
  report_command: string;
}

interface FitnessSummary {
  best: number;
  mean: number;
}

interface Generation {
  number: number;
  model?: FitnessSummary;
  corrected?: FitnessSummary;
  robot?: FitnessSummary;
  robot_seconds: number;
}

interface TrialRecord {
  id: string;
  punctuation: number;
  model_fitness?: number;
  robot_fitness?: number;
  episodes_scored: number;
  robot_seconds: number;
  reference?: number;
  reference_fitness?: number;
  relative_fitness?: number;
}

interface Reading {
  number: string;
  robot: number;
  robot_seconds: number;
  fitness: number[];
  gauge: number[];
  landscape: string;
  gate_shut: boolean;
  restored: boolean;
}

interface Pen {
  colour: string;
  width: number;
  dash: number[];
}

interface Polygon {
  x: number[];
  y: number[];
  edge?: Pen;
  fill: string;
  fill_opacity: number;
}

interface PictureAxis {
  title: string;
  min: number;
  max: number;
  names: string[];
}

interface Picture {
  title: string;
  caption: string;
  x?: PictureAxis;
  y?: PictureAxis;
  polygons: Polygon[];
  labels: { x: number; y: number; text: string; colour: string; bold: boolean }[];
  marks: { x: number; pen?: Pen; label: string }[];
  series: { points: { x: number; y: number; note: string }[]; pen?: Pen; label: string }[];
}

interface Scene {
  floor?: Picture;
  robot?: Polygon;
  objects: { name: string; outline: Polygon }[];
  limbs: Polygon[];
  renumberings: { channel: string; offset: number; unit: string }[];
}

interface Track {
  values: string;
  score: number;
}

interface Replay {
  trial: string;
  episode: number;
  episodes: number;
  robot?: Track;
  recomputed: boolean;
  modelled?: Track;
  fitted?: Track;
  fitted_after: string;
  note: string;
}

interface Leg {
  reading: string;
  restored: boolean;
  x: number[];
  y: number[];
}

interface RunEvent {
  kind: "STARTED" | "ROBOT_CHANGED" | "RETEST";
  trials: string;
  robot_seconds: number;
  detail: string;
  time: string;
}

interface SkeletonJoint {
  parent: number;
  slides: boolean;
  axis: number[];
  anchor: number[];
  channel: string;
  command: string;
  rest: number;
}

interface Skeleton {
  joints: SkeletonJoint[];
  sticks: { joint: number; start: number[]; end: number[] }[];
}

interface RunView {
  body?: { skeleton: Skeleton; channels: string[]; champion: string; score: number };
  status: RunStatus;
  version: string;
  created: string;
  seed: string;
  experiment_yaml: string;
  robot: World;
  model?: World;
  scene?: Scene;
  generations: Generation[];
  trials: TrialRecord[];
  readings: Reading[];
  last_trial: string;
  path: Leg[];
  champion_picture?: Picture;
  true_fitness?: number;
  replays: Replay[];
  champions: { robot_seconds: number; champion?: Champion }[];
  events: RunEvent[];
  no_robot: { from_seconds: number; fitness: number; basis: string }[];
  options: Record<string, string>;
}

interface StudyRow {
  world?: string;
  arm: string;
  gap: string;
  budget_minutes: number;
  runs: number;
  true_fitness?: { value: number; margin?: number };
}

interface StudyView {
  name: string;
  version: string;
  first_seed: string;
  seeds: number;
  study_yaml: string;
  arms: { label: string; experiment_yaml: string }[];
  world: World;
  worlds: { label: string; robot: World }[];
  rows: StudyRow[];
  tables: string;
  curves_csv: string;
}

// A number that is not finite is a string.
interface ChannelError {
  channel: string;
  unit: string;
  modelled: number | string;
  fitted: number | string;
  corrected: number | string;
  noise: number;
}

interface Predictions {
  log: string;
  channel: string;
  windows: number;
  seconds: number[];
  measured: number[];
  modelled: (number | string)[];
  fitted: (number | string)[];
  corrected: (number | string)[];
}

interface FitRecord {
  model: { task: string };
  fitted: { parameters: FittedParameter[]; corrections: FittedParameter[]; findings: string[] };
  logs: string[];
  test_logs: string[];
  horizon: number;
  errors: ChannelError[];
  predictions: Predictions[];
}

interface FitView {
  run_file: string;
  experiment_yaml: string;
  record: FitRecord;
}

interface Report {
  runs: RunView[];
  fits: FitView[];
  studies: StudyView[];
}

interface LiveState {
  status: RunStatus;
  run?: RunView;
}

// What a figure shows.

interface Point {
  x: number;
  y: number;
  // The ends of an error bar.
  low?: number;
  high?: number;
  radius?: number;
  // Its tooltip, in place of the coordinates.
  note?: string;
}

interface Style {
  colour: string;
  // Of the line. With 0 there is none.
  width?: number;
  dash?: number[];
  marker?: "circle" | "rect" | "triangle" | "rectRot";
}

interface Series extends Style {
  // Without one, it is not in the legend.
  label?: string;
  points: Point[];
  // Each value holds until the next.
  stepped?: boolean;
  // The points' intervals are shaded, and not drawn as bars.
  band?: boolean;
}

interface Axis {
  title: string;
  min?: number;
  max?: number;
  whole?: boolean;
  fromZero?: boolean;
  logarithmic?: boolean;
  // Names for the values 0, 1, 2 and so on, from the top down. Error bars then lie across.
  names?: string[];
  // A second column of them, on the right, where there is room.
  details?: string[];
}

// Vertical lines, or with two values for each, shaded stretches.
interface Marks extends Style {
  label?: string;
  at: number[][];
}

// Draws in pixels. `x` and `y` turn the axes' values into those.
type Painter = (
  context: CanvasRenderingContext2D,
  x: (value: number) => number,
  y: (value: number) => number,
) => void;

interface Plot {
  x: Axis;
  y: Axis;
  series: Series[];
  marks?: Marks[];
  caption?: string;
  // One unit is as long on both axes.
  toScale?: boolean;
  // No axes are drawn.
  bare?: boolean;
  under?: Painter;
  over?: Painter;
}

// Where replays come from: a list in a report, or the learner.
interface ReplaySource {
  stored?: Replay[];
  fetch?: (trial: number, episode: number) => Promise<Replay>;
}
