// What the operator sees inside XR: a mark on each tracked controller or hand, the dwell controls, and the latest message.
// It is drawn in WebGL, since headsets cannot be counted on to show a DOM overlay.

import * as THREE from "three";
import { Dwell } from "./dwell";
import { type Controllers, HANDS } from "../shared/frames";

const MARK = new THREE.MeshBasicMaterial({ color: 0x4da3ff });
const PANEL = { width: 1024, height: 208, font: "500 44px system-ui, sans-serif", lineHeight: 56, margin: 48 };

export class View {
  readonly renderer = new THREE.WebGLRenderer({ alpha: true, antialias: false });
  private readonly scene = new THREE.Scene();
  private readonly camera = new THREE.PerspectiveCamera(70, 1, 0.05, 50);
  private readonly floor = new THREE.GridHelper(10, 20, 0x5b6b82, 0x2c3646);
  readonly dwell = new Dwell();
  private readonly joints = new THREE.InstancedMesh(new THREE.SphereGeometry(0.004, 6, 4), MARK, 50);
  private readonly place = new THREE.Matrix4();
  private readonly marks = { left: mark(), right: mark() };
  private readonly canvas = Object.assign(document.createElement("canvas"), { width: PANEL.width, height: PANEL.height });
  private readonly texture = new THREE.CanvasTexture(this.canvas);
  private readonly panel: THREE.Mesh;
  private hideAtMs = 0;

  constructor() {
    this.renderer.xr.enabled = true;
    this.renderer.xr.setReferenceSpaceType("local-floor");
    this.texture.colorSpace = THREE.SRGBColorSpace;
    this.panel = new THREE.Mesh(
      new THREE.PlaneGeometry(0.9, (0.9 * PANEL.height) / PANEL.width),
      new THREE.MeshBasicMaterial({ map: this.texture, transparent: true, depthTest: false }),
    );
    this.panel.position.set(0, 0.25, -1.1); // above the hands and the work
    this.camera.add(this.panel);
    this.scene.add(this.camera, this.floor, this.marks.left, this.marks.right, this.joints, this.dwell.object);
    this.joints.frustumCulled = false;
  }

  setPassthrough(on: boolean): void {
    this.floor.visible = !on;
    this.scene.background = on ? null : new THREE.Color(0x10151d);
  }

  say(text: string, good: boolean, durationMs: number): void {
    const pen = this.canvas.getContext("2d")!;
    pen.clearRect(0, 0, PANEL.width, PANEL.height);
    pen.fillStyle = "#10151de6";
    pen.fillRect(0, 0, PANEL.width, PANEL.height);
    pen.fillStyle = good ? "#3ecf8e" : "#ffb020";
    pen.fillRect(0, 0, 14, PANEL.height);
    pen.fillStyle = "#fff";
    pen.font = PANEL.font;
    pen.textBaseline = "middle";
    const lines = wrap(pen, text, PANEL.width - 2 * PANEL.margin).slice(0, 3);
    lines.forEach((line, index) => {
      pen.fillText(line, PANEL.margin, PANEL.height / 2 + (index - (lines.length - 1) / 2) * PANEL.lineHeight);
    });
    this.texture.needsUpdate = true;
    this.hideAtMs = performance.now() + durationMs;
  }

  draw(controllers: Controllers): void {
    this.joints.count = 0;
    for (const hand of HANDS) {
      const { position, orientation_xyzw, joints = [] } = controllers[hand];
      for (let at = 0; at < joints.length; at += 3) {
        this.joints.setMatrixAt(this.joints.count++, this.place.makeTranslation(joints[at]!, joints[at + 1]!, joints[at + 2]!));
      }
      this.marks[hand].visible = !!position;
      if (position && orientation_xyzw) {
        this.marks[hand].position.fromArray(position);
        this.marks[hand].quaternion.fromArray(orientation_xyzw);
      }
    }
    this.joints.instanceMatrix.needsUpdate = true;
    this.panel.visible = performance.now() < this.hideAtMs;
    this.renderer.render(this.scene, this.camera);
  }
}

function mark(): THREE.Object3D {
  return new THREE.Mesh(new THREE.TorusGeometry(0.03, 0.004, 8, 32), MARK);
}

function wrap(pen: CanvasRenderingContext2D, text: string, width: number): string[] {
  const lines: string[] = [];
  let line = "";
  for (const word of text.split(" ")) {
    if (line && pen.measureText(`${line} ${word}`).width > width) {
      lines.push(line);
      line = word;
    } else line = line ? `${line} ${word}` : word;
  }
  return [...lines, line];
}
