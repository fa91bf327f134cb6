// Written by cnnviz/ui/generate.py. Change the Python, and run `make types`.

export interface Blank {
  blank: true;
}

export interface Box {
  box: number[];
  text?: string;
  score?: number;
  style?: "found" | "faint" | "other" | "chosen" | "shaded";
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
  "import-pictures": boolean;
  "import-try": any;
  "import-finish": boolean;
  "download-model": null;
  numbers: string;
  gif: string;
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

export interface Located {
  layer: string;
  index: number[];
  value: number;
  sources: string[];
  reads: number[][];
  field: number[][] | null;
}

export interface MenuEntry {
  name: string;
  group: string;
  caption: string;
  task?: "classes" | "boxes" | "points" | "image";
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
  task: "classes" | "boxes" | "points" | "image";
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

export interface Replies {
  menu: MenuEntry[];
  picture: KeptPicture;
  describe: NetworkInfo;
  "model-change": ModelChange | null;
  filters: FilterPage;
  course: any;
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
  models: any;
  "save-model": Record<string, string>;
  "rename-model": Record<string, string>;
  "offer-model": null;
  "withdraw-model": null;
  "delete-model": null;
  "import-begin": any;
  "import-reopen": any;
  "import-file": null;
  "import-read": any;
  "import-architectures": any;
  "import-keep": Record<string, string>;
  "import-drop": null;
  "shown-example": NamedPicture[];
  architectures: any[];
  invitation: any | null;
}

export interface Resized {
  shapes: Record<string, number[]>;
}

export interface Rest {
  count: number;
  sum: number;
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

export interface SocketReplies {
  live: FrameHeader | Blank | Resized;
  lesson: any;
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

export interface Term {
  index: number;
  input: number;
  weight: number;
  product: number;
}

export interface ViewNote {
  channels?: number[];
  size?: [number, number];
}
