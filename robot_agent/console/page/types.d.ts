// What the robot sends, as declared in reports.py and runtime/plan.py. Only the type checker reads this.
type Point = [number, number];
type Outline = Point[];
type Child = Node | string | number | boolean | null | undefined | Child[];
// deno-lint-ignore no-explicit-any
type Reply = any;

interface Room {
  number: number;
  name: string;
  named: boolean;
  suggested_name: string;
  at: Point;
  outline: Outline[];
  area: number;
  dirt: number;
  days_since_clean: number;
  closed: boolean;
}
interface Thing {
  name: string;
  room: string;
  at: Point;
  avoided: boolean;
  seen: boolean;
}
interface KeepOut {
  name: string;
  outline: Outline[];
}
interface Plan {
  dock: [number, number, number];
  floor: Outline[];
  walls: Outline[];
  rooms: Room[];
  things: Thing[];
  keep_outs: KeepOut[];
  cliffs: Point[];
  path?: { cleaning: boolean; points: Point[] }[];
  obstacles?: Point[];
  radius_m?: number;
  swath_m?: number;
}
interface Summary {
  status: string;
  message?: string;
  episode?: number;
  cleaned_m2?: number;
  sim_seconds?: number;
}
interface Job {
  number: number;
  goal: string;
  progress: string;
  minutes: number;
  expected_minutes: number | null;
  report: Summary | null;
}
interface Notice {
  number: number;
  kind: string;
  text: string;
  at_s: number;
  photo?: number;
}
interface Question {
  number: number;
  text: string;
  options: string[];
}
interface Lesson {
  number: number;
  open: boolean;
  goal: string;
  status: string;
  message?: string;
  code?: string;
  preview?: string[];
  events?: { target?: string }[];
  expected_minutes?: number;
  expected_battery_percent?: number;
}
interface Status {
  state: "idle" | "working" | "paused" | "stopped";
  fault: string | null;
  battery_percent: number;
  docked: boolean;
  pose: [number, number, number];
  lacks: string[];
  floor: number | null;
  job: Job | null;
  notices: Notice[];
  last_stop: { why: string; at_s: number } | null;
  lesson: Lesson | null;
  frames: number;
  question: Question | null;
}
interface Line {
  by: "me" | "robot";
  text: string;
  photo?: number;
  key?: string;
}
interface Schedule {
  number: number;
  goal: string;
  days: string;
  at: string;
  when?: string;
  cool_down_min?: number;
  suspended?: boolean;
}
interface Field {
  name: string;
  label: string;
  value?: string;
  type?: string;
  options?: Record<string, string>;
  optional?: boolean;
}
