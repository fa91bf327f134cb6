// Written by cnnviz/ui/generate.py. Change the Python, and run `make types`.

export interface Accuracy {
  share: number;
  scored: number;
  total: number;
}

export interface ArchitectureChoices {
  choices: [string, string, boolean][];
  likeliest: string;
}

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

export interface Begun {
  key: string;
  send: number[];
}

export interface Blank {
  blank: true;
}

export type Block = GroupBlock | TextBlock | SignBlock | ReadoutBlock | MatrixBlock | EditableBlock | PictureBlock | WipeBlock | MaskBlock | ClassesBlock | UNetBlock | TableBlock | BarsBlock | PlotBlock | ChartBlock | NumberLineBlock | ByLayerBlock | ChainBlock | ScrubberBlock | DiagramBlock | NerveBlock | ConeBlock | WallBlock | ChannelBlock | DataMapBlock | ExplanationBlock | SliderBlock | ButtonsBlock | UploadBlock | PadBlock | RetrainBlock | LinkBlock;

export interface BlockInfo {
  name: string;
  label: string;
  sentence: string;
  output: string;
  layers: string[];
  parts: BlockInfo[];
}

export interface Box {
  box: number[];
  text?: string;
  score?: number;
  style?: "found" | "faint" | "other" | "chosen" | "shaded";
}

export interface BrowserOrder {
  id: string;
  action: "save" | "settle" | "download";
  model: string;
  megabytes: number;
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

export interface ByLayerBlock {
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
  axis?: string;
  height?: number;
  tiles?: PictureBlock[];
  name?: string;
  type: "by-layer";
  title: string;
  labels: string[];
  levels: [number, string][];
  lines: LayerLine[];
  values: (number | null)[];
}

export type CellExplanation = PixelForm | ConvolutionForm | DenseForm | PoolingForm | SoftmaxForm | FormulaForm | UnworkedForm;

export interface ChainBlock {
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
  type: "chain";
  title: string;
  links: Link[];
  skips: boolean;
  colour: number;
  caption: string;
}

export interface Channel {
  kernel: number;
  inputs: number[];
  weights: number[];
  products: number[];
  sum: number;
  whole?: number[];
}

export interface ChannelBlock {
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
  type: "channel";
  title: string;
  optimised: [StoredSheet, number];
  patches: [StoredSheet, number[]];
  sources: string[];
  photos: PhotoChoice[];
  marks: Overlay;
  map: PictureBlock;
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
  cursor?: number;
  height?: number;
  stops?: string[];
  name?: string;
  type: "chart";
  title: string;
  x: [string, number];
  series: Series[];
}

export interface CheckedDesign {
  input: number[];
  rows: CheckedLayer[];
  problem: string | null;
  code: string | null;
  parameters?: number;
  multiplyAdds?: number;
}

export interface CheckedLayer {
  name: string;
  label: string;
  problem: string | null;
  inputs?: string[];
  settings?: string[];
  size?: number[];
  shape?: Sum;
  parameters?: Sum;
  field?: Sum;
}

export interface Choice {
  text: string;
  why: string;
  right: boolean;
}

export interface Choosable {
  label: string;
  sets: Record<string, string | number | null>;
  chosen: boolean;
}

export interface Claim {
  index: number;
  name: string;
  probability: number;
  cam: Evidence | null;
}

export interface ClassesBlock {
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
  type: "classes";
  title: string;
  labels: string[];
  values: number[];
}

export interface CollectedDigit {
  id: string;
  digit: number;
  dropped: boolean;
  ink: string;
}

export interface CollectingNews {
  id: string;
  wanted: number;
  open: boolean;
  checksum: number;
  dropped: number;
}

export interface ConeBlock {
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
  type: "cone";
  title: string;
  sheets: Sheet[];
  point: string[];
  width: number;
}

export interface ContactSheet {
  url: string;
  tile: [number, number];
}

export interface ConvolutionForm {
  layer: string;
  index: number[];
  value: number;
  sources: string[];
  reads: number[][][];
  field: number[][] | null;
  form: "convolution";
  channels: Channel[];
  taps: number[] | null;
  page: ChannelPage | null;
  rest: Rest | null;
  bias: number;
}

export interface Course {
  parts: ListedPart[];
}

export interface Covers {
  covers: Record<string, Block[]>;
}

export interface DataChoice {
  key: string;
  title: string;
  isHere: boolean;
}

export interface DataInfo {
  key: string;
  version: string;
  title: string;
  part: "train" | "validation" | "test" | "all";
  samples: LabelledPicture[];
}

export interface DataMapBlock {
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
  type: "data-map";
  title: string;
  address: string;
  layout: string;
  sheet: StoredSheet;
  place?: OnLayout | null;
  nearest?: ([number, number] | null)[];
}

export interface DenseForm {
  layer: string;
  index: number[];
  value: number;
  sources: string[];
  reads: number[][][];
  field: number[][] | null;
  form: "dense";
  terms: Term[];
  rest: Rest | null;
  bias: number;
  folded: Folded;
}

export interface Description {
  title: string;
  classes: string[];
  preparation: "handwriting" | "photo" | "scene";
  shape: [number, number, number];
  sizes: [number, number, number];
  name: string | null;
}

export interface Design {
  version: 1;
  side: number | null;
  layers: Record<string, any>[];
  origin: Origin | null;
}

export interface Destination {
  page: string;
  query: string;
  slide: number;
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

export interface Download {
  data: string;
  title: string;
  megabytes: number;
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
  evidence: Heat;
  footprint: [number, number, number, number];
  picture?: Heat;
  coarse?: boolean;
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

export interface FileContents {
  kind: "network" | "weights";
  stateDicts: string[];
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
  mask?: Mask;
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

export interface FollowingNews {
  tab: string;
  place: Destination | null;
}

export interface FormQuestion {
  name: string;
  title: string;
  asked: boolean;
  options: [string, string][];
  answer: string | null;
  usual: string | null;
  example: string | null;
  origin: string;
}

export interface FormulaForm {
  layer: string;
  index: number[];
  value: number;
  sources: string[];
  reads: number[][][];
  field: number[][] | null;
  form: "formula";
  inputs: number[] | null;
  names: string[];
  given: Record<string, number>;
  lines: FormulaLine[];
  curve: [number[], number[]] | null;
}

export interface FormulaLine {
  name: string;
  formula: string;
  value: number;
}

export interface FrameCode {
  sites: string[];
  address: string | null;
  query: string;
}

export interface FrameHeader {
  views: ViewNote[];
  prediction?: Prediction;
  several?: boolean;
  found?: Findings | null;
  segments?: Segments;
  listed?: Record<string, number[]>;
  crowded?: boolean;
  hurried?: boolean;
  explanation?: CellExplanation;
  hover?: Located;
  onMap?: OnMap;
  overVideo?: OverVideo;
  changes?: Record<string, number>;
}

export interface Gain {
  count: number;
  before: number;
  after: number;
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

export interface Heading {
  version: 1;
  number: number;
  plan: Plan;
  data: Description;
  network: string;
  parameters: number;
  examples: number;
  settings: Settings;
  data_key: string | null;
  last_layer: "only" | "first" | null;
}

export interface Heat {
  cells: number[][];
  width: number;
  limit: number;
}

export interface Ideal {
  layer: string;
  index: number;
  measuredAt: string;
  picture: string | Heat;
  size: [number, number];
  value: number | null;
}

export interface ImportForm {
  whole: boolean;
  input: number[] | null;
  layers: string[];
  parameters: number;
  byOrder: Record<string, string>;
  oneNumber: boolean;
  pixelClasses: number;
  outputs: string;
  classes: string[];
  tried: TrialReport | null;
  answers: Record<string, string>;
  questions: FormQuestion[];
  missing: string[];
  canBeKept: boolean;
  data: [string, string][];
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
  one_size: boolean;
  unknown: ("preparation" | "scaling" | "crop" | "size" | "transposed" | "activations")[];
}

export interface Invitation {
  address: string;
  lecturer: boolean;
}

export interface JobResults {
  accuracy: Accuracy;
  why: Evidence | null;
  mistakes: MistakeList;
  "two-classes": TwoClasses;
  patches: RealPatches;
  ideal: Ideal;
  "layer-map": LayerMap;
  probes: ProbeScores;
  record: null;
  teach: Taught | null;
  tour: TourStop[];
  "download-data": null;
  "upload-data": UploadedData;
  "download-model": null;
  "import-read": FileContents | SizeWanted | SideFileWanted;
  "import-pictures": boolean;
  "import-try": ImportForm;
  "import-finish": boolean;
  numbers: string;
  gif: string;
}

export interface JobStatus {
  status: "queued" | "running" | "paused" | "stopping" | "failed";
  place?: number | null;
  delay?: "again" | "long" | "untested" | null;
  message?: string;
}

export interface KeptCorrections {
  total: number;
  corrections: boolean;
  classes: ShownClass[];
  key: string;
}

export interface KeptData {
  key: string;
}

export interface KeptPicture {
  id: string;
  preview: string;
}

export interface KindInfo {
  title: string;
  sentence: string;
  family: string;
  start: Record<string, any> | null;
  settings: KindSetting[];
  joins: boolean;
}

export interface KindSetting {
  key: string;
  label: string;
  control: "count" | "number" | "switch" | "menu";
  choices: string[];
  default: any;
  shown: "always" | "more" | "changed";
}

export interface LabelledPicture {
  id: string;
  preview: string;
  name: string;
  data: string;
  public: boolean;
  row: number;
  label: string;
  trueClass: number | null;
}

export interface LayerHeat {
  cells: number[][];
  width: number;
  limit: number;
  layer: string;
}

export interface LayerInfo {
  name: string;
  title: string;
  label: string;
  sentence: string;
  inputs: string[];
  shape: number[];
  scale: string;
  limit: number;
  signed: boolean;
  neverNegative: boolean;
  ranker: string;
  unit: string | null;
  filterShape: number[] | null;
  madeBy: string | null;
  output: number | null;
  listed: boolean;
  ignoresPadding: boolean;
  hasBias: boolean;
  weightLimit: number;
}

export interface LayerLine {
  label: string;
  colour: number;
  heights: number[];
  texts: string[];
  lost: boolean[];
}

export interface LayerMap {
  version: string;
  points: [number, number][];
  clusters: ([number, number] | null)[];
}

export interface Led {
  leads: boolean;
  followed: boolean;
}

export interface LessonFrame {
  title: string;
  examples: [string, Record<string, string>][];
  sections: ShownSection[];
  player: Player;
  question: ShownQuestion;
  exercise: ShownExercise;
  code: string;
  explore: LinkBlock;
  number: number;
  part: string;
  previous: Neighbour | null;
  next: Neighbour | null;
  training: JobStatus | null;
  forgotten: string | null;
}

export interface Link {
  label: string;
  sets: Record<string, string | number | null>;
  out: boolean;
  share: number;
  text: string;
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

export interface ListedData {
  key: string;
  name: string | null;
  title: string;
  classes: string[];
  sizes: [number, number, number];
  download: number | null;
  problem: string | null;
  summary: Summary | null;
}

export interface ListedLesson {
  path: string;
  title: string;
  number: number;
  blurb: string;
}

export interface ListedPart {
  title: string;
  blurb: string;
  lessons: ListedLesson[];
}

export interface Located {
  layer: string;
  index: number[];
  value: number;
  sources: string[];
  reads: number[][][];
  field: number[][] | null;
}

export interface LoggedPoint {
  step: number;
  epoch: number;
  seconds: number;
  rate: number;
  loss: number;
  accuracy: number;
  validation_loss: number;
  validation_accuracy: number;
  gradients: Record<string, number>;
  steps: number;
}

export interface MapPlan {
  title: string;
  onlyTest: boolean;
  withTraining: boolean;
  version: string;
  classes: string[];
  labels: number[];
  layers: string[];
  stages: string[];
  maxValues: number;
}

export interface Mask {
  width: number;
  pixels: string;
  tags: Tag[];
}

export interface MaskBlock {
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
  type: "mask";
  title: string;
  mask: Mask;
  aspect: number;
  side: number;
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

export interface MistakeList {
  rows: number[];
  title: string;
  part: "train" | "validation" | "test" | "all" | null;
}

export interface Mistakes {
  confusion: number[][];
  mistakes: number[];
}

export interface ModelChange {
  model: string;
  words: string;
}

export interface ModelDesign {
  design: Design;
  data: string | null;
  note: string | null;
}

export interface Named {
  named: boolean;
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
  blocks: BlockInfo[];
  classes: string[];
  classesShown: number;
  sumsToOne: boolean;
  outputNames: string[];
  segmented: [number, number, number, number] | null;
  camLayers: string[];
  camLayer: string | null;
  data: DataInfo | null;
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

export interface NewLayer {
  at: number;
  layer: Record<string, any>;
}

export interface News {
  progress?: number;
  place?: number;
  early?: any[];
  result?: any;
}

export interface NoMap {
  whyNot: string;
  download: string | null;
}

export interface NumberLineBlock {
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
  type: "number-line";
  title: string;
  dots: number[];
  mean: number;
  spread: number;
  ends: [number, number];
}

export interface OfferedPreset {
  name: string;
  title: string;
  design: Design;
}

export interface OnLayout {
  point: [number, number];
  nearest: number[];
  furtherThan: number;
}

export interface OnMap {
  version: string | null;
  places: Record<string, Place>;
  probes: Record<string, ProbeAnswer>;
  learnt: "others answer" | "no answer" | null;
}

export interface Origin {
  model: string;
  input: InputSpec;
  classes: number;
  scores: string;
  bias: boolean;
}

export interface OverVideo {
  place?: [number, number, number, number];
  cam?: Evidence;
}

export interface Overlay {
  mask?: Mask;
  grid?: number[];
  boxes?: Box[];
  lines?: number[][];
  points?: number[][];
}

export interface OwnAnswer {
  value: number | null;
}

export interface OwnDigits {
  drawings: CollectedDigit[];
  prompts: number[];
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
  stays?: boolean;
  clears?: string;
  marks?: Overlay;
  type: "pad";
  sample: number[][] | null;
}

export interface Palette {
  kinds: Record<string, KindInfo>;
  presets: OfferedPreset[];
}

export interface PhotoChoice {
  label: string;
  sets: Record<string, string | number | null>;
  chosen: boolean;
  address: string;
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
  signed?: boolean;
  axes?: string[];
  window?: number[][];
  point?: string[];
  at?: number[];
  carried?: boolean;
  sets?: Record<string, string | number | null>;
  does?: string;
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

export interface PicturesShown {
  title: string;
  onlyTest: boolean;
  withTraining: boolean;
}

export interface PixelForm {
  layer: string;
  index: number[];
  value: number;
  sources: string[];
  reads: number[][][];
  field: number[][] | null;
  form: "pixel";
  around: number[][];
  inputs: number[];
}

export interface Place {
  point: [number, number];
  nearest: number[];
  distances: number[];
  furtherThan: number;
}

export interface Plan {
  data: string;
  extra: string | null;
  examples: number | null;
  design: Design | null;
  start: string | null;
  freeze: string | null;
  unfreeze: boolean;
  settings: Record<string, any>;
}

export interface PlanPreview {
  network: string;
  input: number[];
  parameters: number;
  examples: number;
  steps: number;
  settings: Settings;
  freezable: [string, string][];
  frozenUpTo: string;
  lastLayer: "only" | "first" | null;
  learnt: number;
  passes: number;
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
  reads: number[][][];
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

export interface ProbeAnswer {
  best: number;
  probability: number;
}

export interface ProbeScores {
  accuracies: Record<string, number>;
  tested: number;
}

export interface ProgressNews {
  anyone: boolean;
}

export interface QuestionNews {
  title: string;
  text: string;
  given: Block[];
  choices: string[];
  tolerance: number;
  id: string;
  lesson: string;
  solution: Solution | null;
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
  large?: boolean;
  under?: string;
  alarming?: boolean;
  name?: string;
  type: "readout";
  label: string;
  text: string;
  values: number[];
}

export interface RealPatch {
  value: number;
  name: string;
  picture: string | Heat;
  size: [number, number];
  whole?: [string | Heat, [number, number, number, number]];
}

export interface RealPatches {
  layer: string;
  index: number;
  patches: RealPatch[];
  searched: number;
  withOwn: boolean;
  data: PicturesShown | null;
  download: Download | null;
}

export interface RecordedClass {
  name: string;
  recordings: ShownRecording[];
}

export interface RecordingScore {
  name: string;
  recording: number;
  split: "train" | "validation" | "test";
  right: number;
  count: number;
}

export interface Reopened {
  key: string;
  stamp: string | null;
}

export interface Replies {
  menu: MenuEntry[];
  picture: KeptPicture;
  describe: NetworkInfo;
  "model-change": ModelChange | null;
  filters: FilterPage;
  "picture-at": LabelledPicture;
  "picture-now": LabelledPicture;
  "map-plan": MapPlan | NoMap;
  "map-sheet": ContactSheet;
  "map-picture": LabelledPicture;
  teachable: Teachable;
  "start-teaching": KeptData;
  "keep-recording": RecordedClass[];
  "remove-recording": null;
  "delete-teaching": null;
  course: Course;
  covers: Covers;
  retrain: null;
  "stop-retraining": null;
  "forget-training": null;
  palette: Palette;
  "new-layer": NewLayer;
  "check-design": CheckedDesign;
  "design-of": ModelDesign;
  data: ListedData[];
  examples: ShownData;
  collect: KeptData;
  "add-class": ShownData;
  "rename-class": ShownData;
  "remove-class": ShownData;
  "add-example": ShownData;
  "remove-example": ShownData;
  corrections: KeptCorrections | null;
  correct: KeptCorrections;
  "delete-data": null;
  "settings-form": Record<string, SettingField>;
  "preview-plan": PlanPreview;
  train: StartedRun;
  runs: RunState[];
  run: RunDetails;
  order: null;
  "delete-run": null;
  snapshot: SnapshotPreview;
  "untrained-snapshot": SnapshotPreview | null;
  "run-pictures": NamedPicture[];
  "save-model": SavedModel;
  attach: null;
  "data-choices": DataChoice[];
  "import-warm-up": null;
  "import-begin": Begun;
  "import-reopen": Reopened;
  "import-file": null;
  "import-architectures": ArchitectureChoices;
  "import-keep": SavedModel;
  "import-drop": null;
  "shown-example": NamedPicture[];
  invitation: Invitation | null;
  "frame-code": FrameCode | null;
  "wall-preview": WallPreview;
  "wall-send": WallDrawing[];
  "wall-own": WallDrawing[];
  "wall-take-back": WallDrawing[];
  "digits-own": OwnDigits;
  "digits-join": OwnDigits;
  "digits-send": OwnDigits;
  "digits-take-back": OwnDigits;
  "ask-class": null;
  "answer-question": OwnAnswer;
  "own-answer": OwnAnswer;
  "start-leading": null;
  lead: Led;
  "stop-leading": null;
  "is-named": Named;
  "report-progress": null;
}

export interface Report {
  accuracy: number;
  loss: number;
  calibration_error: number;
  confidence_when_right: number;
}

export interface Resized {
  shapes: Record<string, number[]>;
}

export interface Rest {
  count: number;
  sum: number;
}

export interface Result {
  status: "finished" | "stopped" | "diverged";
  message: string | null;
  step: number;
  seconds: number;
  device: string;
  validation: Report;
  test: Report;
  seen: number | null;
  recordings: number | null;
  extra: Gain | null;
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

export interface RoomMessage {
  lecturer: boolean;
  news: RoomNews;
}

export interface RoomNews {
  wall: WallNews | null;
  collecting: CollectingNews | null;
  question: QuestionNews | null;
  following: FollowingNews | null;
  progress: ProgressNews | null;
}

export interface RunDetails {
  key: string;
  number: number | null;
  heading: Heading | null;
  status: "queued" | "running" | "paused" | "stopping" | "finished" | "stopped" | "diverged" | "failed" | "interrupted" | "damaged";
  place?: number | null;
  delay?: "again" | "long" | "untested" | null;
  shared: boolean;
  message?: string | null;
  result?: Result;
  features: number | null;
  points: LoggedPoint[];
  labels: [string, string][];
  snapshots: number[];
  mistakes: Mistakes | null;
  rescue: string | null;
}

export interface RunState {
  key: string;
  number: number | null;
  heading: Heading | null;
  status: "queued" | "running" | "paused" | "stopping" | "finished" | "stopped" | "diverged" | "failed" | "interrupted" | "damaged";
  place?: number | null;
  delay?: "again" | "long" | "untested" | null;
  shared: boolean;
  message?: string | null;
  result?: Result;
}

export interface Sample {
  name: string;
  strokes: number[][];
  picture?: NamedPicture;
}

export interface SavedModel {
  name: string;
}

export interface Scan {
  name: string;
  label: string;
  url: string;
}

export interface Screen {
  theme: "light" | "dark";
  scale: number;
  width: number;
  presenting: boolean | null;
}

export interface ScrubberBlock {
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
  type: "scrubber";
  key: string;
  label: string;
  stops: number[];
  min: number;
  max: number;
  value: number;
}

export interface Segments {
  classes: number[];
  shares: number[];
}

export interface Series {
  label: string;
  points: number[][];
  colour: number;
  dashed?: boolean;
}

export interface SettingField {
  title: string;
  description: string;
  type: string;
  enum?: string[];
}

export interface Settings {
  optimizer: "adam" | "sgd" | "muon";
  rate: number;
  schedule: "one-cycle" | "cosine" | "steps" | "constant";
  epochs: number;
  batch_size: number;
  augmentation: "none" | "warp" | "shift" | "shift-flip";
  momentum: number;
  weight_decay: number;
  smoothing: number;
  replay: number;
  warm_up: number;
  seed: number;
}

export interface Sheet {
  label: string;
  cells: number;
  size: number;
  lit?: number[][];
  field?: string;
  picture?: PictureBlock;
}

export interface ShownClass {
  name: string;
  count: number;
  examples: [number, string, string][];
}

export interface ShownData {
  total: number;
  corrections: boolean;
  classes: ShownClass[];
}

export interface ShownExercise {
  question: string;
  given: Block[];
  answer: number;
  steps: Block[];
  tolerance: number;
}

export interface ShownQuestion {
  text: string;
  choices: Choice[];
}

export interface ShownRecording {
  id: number;
  split: "train" | "validation" | "test";
  count: number;
  thumbnails: string[];
}

export interface ShownSection {
  title: string;
  words: Block[];
  instrument: Block[];
  clicks: Record<string, string>[];
}

export interface SideFileWanted {
  kind: "side-file";
  sideFile: string;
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

export interface SizeWanted {
  kind: "size";
  problem: string | null;
}

export interface Sizes {
  least: [number, number];
  most: [number, number];
  square: boolean;
  words: string;
}

export type Skipped = [path: string, reason: string];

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
  clears?: string;
}

export interface SnapshotPreview {
  filters: FirstFilters | null;
  maps: LayerHeat[];
  answers: [string, number][];
  step: number;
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
  reads: number[][][];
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

export interface Solution {
  answer: number;
  steps: Block[];
  whys: string[];
}

export interface StartedRun {
  run: string;
}

export interface StartingNetwork {
  name: string;
  title: string;
  download: number | null;
  weak: boolean;
}

export interface StoredSheet {
  address: string;
  across: number;
  down: number;
  side: number;
}

export interface Strongest {
  layer: string;
  index: number;
}

export type Sum = [result: string, arithmetic: string];

export interface Summary {
  title: string;
  classes: string[];
  preparation: "handwriting" | "photo" | "scene";
  shape: [number, number, number];
  sizes: [number, number, number];
  name: string | null;
  stretched: boolean;
  levels: [number, number] | null;
  elongated: boolean;
  on_black: boolean;
  scaling: [number[], number[]] | null;
  recorded: boolean;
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

export interface Tag {
  text: string;
  colour: number;
  at: number[];
}

export interface Taken {
  pixels?: string;
  strokes?: number[][];
  own?: "drawing" | "upload";
}

export interface Taught {
  model: string;
  stamp: string;
  dataVersion: string;
  frames: number;
  scores: RecordingScore[];
}

export interface TaughtCollection {
  key: string;
  title: string;
  start: string;
  model: string;
}

export interface Teachable {
  starts: StartingNetwork[];
  collections: TaughtCollection[];
  classes?: RecordedClass[];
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

export interface TourStop {
  title: string;
  why: string;
  changed: string;
  layers: string[];
  shown: string[];
  strongest?: Strongest;
  credit?: string;
}

export interface TrialReport {
  data: string;
  pictures: number;
  accuracy: number;
  convincing: boolean;
  examples: TriedExample[];
}

export interface TriedExample {
  pixels: string;
  truth: string;
  answer: string;
  confidence: number;
}

export interface TwoClasses {
  picture: Heat;
  truth: Claim;
  rival: Claim;
  isRight: boolean;
}

export interface UNetBlock {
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
  type: "unet";
  title: string;
  down: PictureBlock[];
  bottom: PictureBlock;
  up: PictureBlock[];
  off: number;
}

export interface UnworkedForm {
  layer: string;
  index: number[];
  value: number;
  sources: string[];
  reads: number[][][];
  field: number[][] | null;
  form: "unworked";
  operation: string;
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

export interface UploadedData {
  key: string;
  skipped: Skipped[];
  count: number;
}

export interface ViewNote {
  channels?: number[];
  size?: [number, number];
}

export interface WallBlock {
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
  type: "wall";
  rows: WallRow[];
}

export interface WallDrawing {
  id: string;
  state: "shown" | "held" | "hidden";
  ink: string;
  model: string;
  since: "replaced" | "withdrawn" | null;
  off: string;
  meant: string | null;
  answer: string;
  confidence: number;
}

export interface WallNews {
  holding: boolean;
  checksum: number;
}

export interface WallPreview {
  stamp: string;
  answer: string;
  confidence: number;
  choices: [number, string][];
}

export interface WallRow {
  title: string;
  about: string;
  sheet: StoredSheet;
  tiles: Choosable[];
  dim: boolean;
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
