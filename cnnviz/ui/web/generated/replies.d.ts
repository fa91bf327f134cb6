// Written by cnnviz/ui/generate.py. Change the Python, and run `make types`.

export interface BarsBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  filled?: number | null;
  chars?: number;
  name?: string;
  type: "bars";
  title: string;
  labels: string[];
  values: number[];
  texts: string[];
  chosen: number;
}

export interface Blank {
  blank: true;
}

export type Block = GroupBlock | TextBlock | SignBlock | ReadoutBlock | MatrixBlock | EditableBlock | PictureBlock | WipeBlock | TableBlock | BarsBlock | PlotBlock | ChartBlock | DiagramBlock | NerveBlock | ExplanationBlock | SliderBlock | ButtonsBlock | UploadBlock | PadBlock | RetrainBlock | LinkBlock;

export interface Box {
  box: number[];
  text?: string;
  score?: number;
  style?: "found" | "faint" | "other" | "chosen" | "shaded";
}

export interface ButtonsBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  name?: string;
  type: "buttons";
  label: string;
  options: ([string, Record<string, string | number | null>])[];
  chosen: string | null;
}

export type CellExplanation = PixelForm | ConvolutionForm | DenseForm | PoolingForm | SoftmaxForm | FormulaForm;

export interface Channel {
  kernel: number;
  inputs: number[];
  weights: number[];
  products: number[];
  sum: number;
}

export interface ChannelPage {
  first: number;
  previous: number;
  next: number;
}

export interface ChartBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  percent?: boolean;
  zoom?: boolean;
  name?: string;
  type: "chart";
  title: string;
  x: [string, number];
  series: Series[];
}

export interface ConvolutionForm {
  layer: string;
  index: number[];
  value: number;
  sources: string[];
  reads: number[][];
  field: number[][] | null;
  form: "convolution";
  channels: Channel[];
  page: ChannelPage | null;
  rest: Rest | null;
  bias: number;
}

export interface Course {
  lessons: LessonCard[];
}

export interface DenseForm {
  layer: string;
  index: number[];
  value: number;
  sources: string[];
  reads: number[][];
  field: number[][] | null;
  form: "dense";
  terms: Term[];
  rest: Rest | null;
  bias: number;
  folded: Folded;
}

export interface DiagramBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  name?: string;
  fields?: number[][];
  notes?: [number, number, string][];
  type: "diagram";
  title: string;
  size: [number, number];
  nodes: Neuron[];
  edges: Wire[];
  limit: number;
}

export interface EditableBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  cell?: number;
  chars?: number;
  light?: number;
  rowLabels?: string[] | null;
  padding?: number;
  dropped?: number[];
  window?: number[][] | null;
  overlay?: string[];
  filled?: number | null;
  stepsACell?: number;
  firstStep?: number;
  clears?: string;
  whole?: number[][] | null;
  name?: string;
  type: "matrix";
  title: string;
  columns: number;
  values: number[];
  texts: string[];
  ramp: Ramp | "plain";
  limit: number;
  key: string;
  fits: Sizes;
}

export interface Evidence {
  target: number;
  picture: Heat;
  evidence: Heat;
  footprint: [number, number, number, number];
}

export interface Excitement {
  value: number;
  picture: Heat;
}

export interface ExplanationBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  name?: string;
  parts?: number;
  digits?: number;
  classes?: string[];
  type: "explanation";
  explanation: CellExplanation;
  layers: LayerInfo[];
}

export interface Failure {
  error: string;
  cause?: "question";
  stale?: "picture" | "model";
}

export interface Filter {
  index: number;
  firstChannel: number;
  weights: number[];
  bias: number | null;
}

export interface FilterPage {
  filters: Filter[];
}

export interface Findings {
  grid?: number[];
  boxes?: Box[];
  lines?: number[][];
  points?: number[][];
  picture?: Heat;
}

export interface FirstFilters {
  cells: number[][];
  width: number;
  limit: number;
  layer: string;
  total: number;
  planes: number;
  dense: boolean;
}

export interface Folded {
  cells: number[][];
  width: number;
  limit: number;
  source: number[] | null;
}

export interface FormulaForm {
  layer: string;
  index: number[];
  value: number;
  sources: string[];
  reads: number[][];
  field: number[][] | null;
  form: "formula";
  inputs: number[] | null;
  given: Record<string, number>;
  lines: FormulaLine[];
  curve: [number[], number[]] | null;
}

export interface FormulaLine {
  name: string;
  formula: string;
  value: number;
}

export interface FrameHeader {
  views: ViewNote[];
  prediction?: Prediction;
  several?: boolean;
  found?: Findings | null;
  crowded?: boolean;
  hurried?: boolean;
  explanation?: CellExplanation;
  hover?: Located;
  probes?: Record<string, number[]>;
  changes?: Record<string, number>;
}

export interface GroupBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  name?: string;
  title?: string;
  type: "row" | "column" | "problem";
  blocks: Block[];
}

export interface Handle {
  label: string;
  at: number[];
  key: string;
  units: number;
  values?: number[][];
  moves?: number[];
  track?: number[][];
}

export interface Heat {
  cells: number[][];
  width: number;
  limit: number;
}

export interface InputSpec {
  shape: [number, number, number];
  preparation: "handwriting" | "photo" | "scene";
  mean: number[];
  std: number[];
  crop: number;
  resampling: "bilinear" | "bicubic" | "nearest";
  enlarged: number;
  stretched: boolean;
  levels: [number, number] | null;
  kept_at: [number, number, number] | null;
  border: number;
  inverted: boolean;
  transposed: boolean;
  on_black: boolean;
  bgr: boolean;
  as_is: boolean;
  unknown: ("preparation" | "scaling" | "crop" | "size" | "transposed" | "activations")[];
}

export interface JobResults {
  accuracy: number;
  probes: Record<string, number>;
  why: Evidence | null;
  patches: Excitement[];
  ideal: Excitement;
  "download-data": null;
  "upload-data": any;
  "download-model": null;
  "import-pictures": boolean;
  "import-try": any;
  "import-finish": boolean;
  numbers: string;
  gif: string;
}

export interface JobStatus {
  status: "queued" | "running" | "paused" | "stopping" | "failed";
  place?: number | null;
  message?: string;
}

export interface KeptPicture {
  id: string;
  preview: string;
}

export interface LayerInfo {
  name: string;
  kind: string;
  title: string;
  label: string;
  sentence: string;
  inputs: string[];
  shape: number[];
  scale: string;
  limit: number;
  signed: boolean;
  ranker: string;
  weightShape: number[] | null;
  hasBias: boolean;
  weightLimit: number;
}

export interface LessonCard {
  path: string;
  title: string;
  blurb: string;
  cover: Block[];
}

export interface LessonFrame {
  title: string;
  examples: [string, Record<string, string>][];
  sections: ShownSection[];
  player: Player;
  exercise: ShownExercise;
  code: string;
  explore: LinkBlock;
  number: number;
  previous: Neighbour | null;
  next: Neighbour | null;
  training: JobStatus | null;
  forgotten: string | null;
}

export interface LinkBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  name?: string;
  type: "link";
  caption: string;
  query: string;
  given: Taken | null;
  notice: string;
}

export interface Located {
  layer: string;
  index: number[];
  value: number;
  sources: string[];
  reads: number[][];
  field: number[][] | null;
}

export interface MatrixBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  cell?: number;
  chars?: number;
  light?: number;
  rowLabels?: string[] | null;
  padding?: number;
  dropped?: number[];
  window?: number[][] | null;
  overlay?: string[];
  filled?: number | null;
  stepsACell?: number;
  firstStep?: number;
  clears?: string;
  whole?: number[][] | null;
  name?: string;
  type: "matrix";
  title: string;
  columns: number;
  values: number[];
  texts: string[];
  ramp: Ramp | "plain";
  limit: number;
}

export interface MenuEntry {
  name: string;
  group: string;
  caption: string;
  task?: "classes" | "boxes" | "points" | "image" | "segmentation";
  download?: number;
}

export interface ModelChange {
  model: string;
  words: string;
}

export interface NamedPicture {
  id: string;
  preview: string;
  name: string;
}

export interface Neighbour {
  path: string;
  title: string;
}

export interface NerveBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  name?: string;
  type: "nerve";
  title: string;
}

export interface NetworkInfo {
  samples: Sample[];
  opening: number;
  scans: Scan[];
  model: string;
  caption: string;
  note: string | null;
  group: string;
  bundled: boolean;
  public: boolean;
  stamp: string;
  task: "classes" | "boxes" | "points" | "image" | "segmentation";
  input: InputSpec;
  inputLayer: LayerInfo;
  pen: number;
  layers: LayerInfo[];
  classes: string[];
  classesShown: number;
  outputs: string[];
  hasData: boolean;
  heavy: boolean;
  device: string;
}

export interface Neuron {
  x: number;
  y: number;
  r?: number;
  square?: boolean;
  value?: number;
  ramp?: Ramp;
  text?: string;
  label?: string;
  beside?: string;
  under?: string;
  marked?: boolean;
  dim?: boolean;
}

export interface News {
  progress?: number;
  place?: number;
  result?: any;
}

export interface Overlay {
  grid?: number[];
  boxes?: Box[];
  lines?: number[][];
  points?: number[][];
}

export interface PadBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  name?: string;
  side?: number;
  aspect?: number;
  pen?: number;
  marks?: Overlay;
  type: "pad";
  sample: number[][] | null;
}

export interface PictureBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  light?: number;
  legend?: boolean;
  axes?: string[];
  window?: number[][];
  point?: string[];
  sets?: Record<string, string | number | null>;
  chosen?: boolean;
  marks?: Overlay;
  handles?: Handle[];
  name?: string;
  type: "picture";
  title: string;
  id: number;
  planes: string[] | null;
  shape: number[];
  ramp: Ramp | "plain";
  limit: number;
  side: number;
}

export interface PixelForm {
  layer: string;
  index: number[];
  value: number;
  sources: string[];
  reads: number[][];
  field: number[][] | null;
  form: "pixel";
  around: number[][];
  inputs: number[];
}

export interface Player {
  steps: number;
  tour: number[];
  first: number;
  patience: number;
}

export interface PlotBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  name?: string;
  type: "plot";
  title: string;
  x: [string, number, number];
  y: [number, number];
  curves: PlotCurve[];
  points: [number, number][];
}

export interface PlotCurve {
  xs: number[];
  ys: number[];
  style: "main" | "target" | "tangent";
}

export interface PoolingForm {
  layer: string;
  index: number[];
  value: number;
  sources: string[];
  reads: number[][];
  field: number[][] | null;
  form: "pooling";
  rule: "max" | "average" | "median";
  inputs: number[] | null;
  order: number[] | null;
  chosen: number[];
  count: number;
  leftOut: number[];
  sum: number;
}

export interface Prediction {
  best: number;
  classes: number[];
  scores: number[];
  probabilities: number[];
}

export type Ramp = "activation" | "weight" | "ink";

export interface ReadoutBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  width?: number;
  name?: string;
  type: "readout";
  label: string;
  text: string;
  values: number[];
}

export interface Replies {
  menu: MenuEntry[];
  picture: KeptPicture;
  describe: NetworkInfo;
  "model-change": ModelChange | null;
  filters: FilterPage;
  course: Course;
  retrain: null;
  "stop-retraining": null;
  "forget-training": null;
  palette: any;
  "check-design": any;
  "design-of": any;
  data: any[];
  examples: any;
  collect: Record<string, string>;
  "add-class": any;
  "rename-class": any;
  "remove-class": any;
  "add-example": any;
  "remove-example": any;
  corrections: any | null;
  correct: any;
  "delete-data": null;
  "settings-form": any;
  "preview-plan": any;
  train: Record<string, string>;
  runs: any[];
  run: any;
  order: null;
  "delete-run": null;
  snapshot: any;
  "untrained-snapshot": any | null;
  "run-pictures": any[];
  "save-model": Record<string, string>;
  "import-begin": any;
  "import-reopen": any;
  "import-file": null;
  "import-read": any;
  "import-architectures": any;
  "import-keep": Record<string, string>;
  "import-drop": null;
  "shown-example": NamedPicture[];
  invitation: any | null;
}

export interface Resized {
  shapes: Record<string, number[]>;
}

export interface Rest {
  count: number;
  sum: number;
}

export interface RetrainBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  name?: string;
  type: "retrain";
  text: string;
  own: boolean;
  changed: boolean;
}

export interface Sample {
  name: string;
  strokes: number[][];
  picture?: NamedPicture;
}

export interface Scan {
  name: string;
  url: string;
}

export interface Series {
  label: string;
  points: number[][];
  colour: number;
  dashed?: boolean;
}

export interface ShownExercise {
  question: string;
  given: Block[];
  answer: number;
  steps: Block[];
  tolerance: number;
}

export interface ShownSection {
  title: string;
  words: Block[];
  instrument: Block[];
}

export interface SignBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  name?: string;
  type: "sign";
  text: string;
  label: string;
}

export interface Sizes {
  least: [number, number];
  most: [number, number];
  square: boolean;
  words: string;
}

export interface SliderBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  name?: string;
  type: "slider" | "counter";
  key: string;
  label: string;
  min: number;
  max: number;
  step: number;
  value: number;
  text: string;
  within?: number[];
  at?: number;
}

export interface SocketReplies {
  live: FrameHeader | Blank | Resized;
  lesson: LessonFrame;
}

export interface SoftmaxForm {
  layer: string;
  index: number[];
  value: number;
  sources: string[];
  reads: number[][];
  field: number[][] | null;
  form: "softmax";
  classes: number[];
  scores: number[];
  shift: number;
  exponentials: number[];
  probabilities: number[];
  rest: Rest | null;
  total: number;
  trueClass: number | null;
  loss: number | null;
}

export interface TableBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  large?: number;
  chosen?: number | null;
  name?: string;
  type: "table";
  heads: string[];
  rows: string[][];
}

export interface Taken {
  pixels?: string;
  strokes?: number[][];
  own?: "drawing" | "upload";
}

export interface Term {
  index: number;
  input: number;
  weight: number;
  product: number;
}

export interface TextBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  name?: string;
  type: "text" | "formula";
  text: string;
}

export interface UploadBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  name?: string;
  type: "upload";
}

export interface ViewNote {
  channels?: number[];
  size?: [number, number];
}

export interface WipeBlock {
  focus?: boolean;
  dim?: boolean;
  waiting?: boolean;
  top?: boolean;
  tight?: boolean;
  lanes?: boolean;
  note?: boolean;
  flowing?: boolean;
  unbroken?: boolean;
  centred?: boolean;
  name?: string;
  type: "wipe";
  left: PictureBlock;
  right: PictureBlock;
}

export interface Wire {
  start: number;
  end: number;
  weight?: number;
  text?: string;
  along?: number;
  thin?: boolean;
  gone?: boolean;
  flowing?: boolean;
}
