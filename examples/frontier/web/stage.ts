import * as three from "three";
import { CHUNK_WIDTH, type Player, type Vector } from "worldmesh";
import type { Game } from "./game";
import { element } from "./hud";

const EYE_HEIGHT = 1.6;
const SUNWARD = new three.Vector3(-0.62, 0.62, 0.48);
/** Half the width of the ground that has shadows. */
const SHADED = 72;

const moods = {
  day: { haze: "#d3e7f5", sun: 2.3, ambient: 1.9, torch: 0 },
  crypt: { haze: "#07060d", sun: 0, ambient: 0.45, torch: 2.6 },
  water: { haze: "#1d5f96", sun: 1.5, ambient: 1.2, torch: 0 },
};

/** The camera, the light and the sky. */
export class Stage {
  scene = new three.Scene();
  camera = new three.PerspectiveCamera(68, 1, 0.1, 1000);
  #renderer: three.WebGLRenderer;
  #fog = new three.Fog(0);
  #sun = new three.DirectionalLight("#fff0d6");
  #ambient = new three.HemisphereLight("#d5e4ff", "#b5ab94");
  #torch = new three.PointLight("#ffd2a0", 0, 26, 0);
  #sky = makeSky();
  #drawnAt = Number.NEGATIVE_INFINITY;

  /** A plain stage is for a machine with no graphics card: it has no shadows, and draws a few small frames a second. */
  constructor(
    private plain: boolean,
    private plainRate: number,
  ) {
    this.#renderer = new three.WebGLRenderer({ canvas: element<HTMLCanvasElement>("world"), antialias: !plain });
    this.#renderer.shadowMap.enabled = this.#sun.castShadow = !plain;
    Object.assign(this.#sun.shadow, { mapSize: new three.Vector2(4096, 4096), normalBias: 0.06, radius: 2 });
    Object.assign(this.#sun.shadow.camera, { left: -SHADED, right: SHADED, top: SHADED, bottom: -SHADED });
    Object.assign(this.scene, { fog: this.#fog, background: this.#fog.color });
    this.scene.add(this.camera.add(this.#torch), this.#sun, this.#sun.target, this.#ambient, this.#sky);
    window.onresize = () => this.#fit();
    this.#fit();
  }

  follow(feet: Vector, { yaw, pitch }: { yaw: number; pitch: number }) {
    this.camera.position.set(feet.x, feet.y + EYE_HEIGHT, feet.z);
    this.camera.rotation.set(pitch, yaw, 0, "YXZ");
    this.camera.updateMatrixWorld();
    this.#sky.position.copy(this.camera.position);
    // The sun follows in strides, so that the edges of shadows do not crawl.
    this.#sun.target.position.copy(feet).divideScalar(16).round().multiplyScalar(16);
    this.#sun.position.copy(this.#sun.target.position).addScaledVector(SUNWARD, 200);
  }

  draw({ view, welcome }: Player<Game>, now: number) {
    if (this.plain && now - this.#drawnAt < 1000 / this.plainRate) return;
    const { x, y, z } = this.camera.position;
    const mood = view.blocks.at(x, y, z)?.fluid
      ? moods.water
      : view.spec.Template === "crypt"
        ? moods.crypt
        : moods.day;
    const far = mood === moods.day ? (welcome?.ViewChunks ?? 1) * CHUNK_WIDTH : 30;
    Object.assign(this.#fog, { near: far * (mood === moods.day ? 0.45 : 0), far }).color.set(mood.haze);
    [this.#sun.intensity, this.#ambient.intensity, this.#torch.intensity] = [mood.sun, mood.ambient, mood.torch];
    this.#sky.visible = mood === moods.day;
    this.#renderer.render(this.scene, this.camera);
    this.#drawnAt = performance.now();
  }

  #fit() {
    this.#renderer.setPixelRatio(this.plain ? 0.4 : Math.min(devicePixelRatio, 2));
    this.#renderer.setSize(innerWidth, innerHeight, false);
    this.camera.aspect = innerWidth / innerHeight;
    this.camera.updateProjectionMatrix();
  }
}

/** Returns a dome that fades from the haze up to blue, with clouds in it. */
function makeSky() {
  const dome = new three.SphereGeometry(900, 24, 32);
  const colours = Array.from({ length: dome.attributes.position.count }, (_, i) => {
    const up = three.MathUtils.smoothstep(dome.attributes.position.getY(i), 30, 520);
    return new three.Color(moods.day.haze).lerp(new three.Color("#4a94ea"), up).toArray();
  });
  dome.setAttribute("color", new three.Float32BufferAttribute(colours.flat(), 3));
  const sky = new three.Mesh(
    dome,
    new three.MeshBasicMaterial({ vertexColors: true, side: three.BackSide, fog: false }),
  );
  const white = new three.MeshLambertMaterial({ color: "#777", emissive: "#dde6f2", fog: false });
  const random = (n: number) => three.MathUtils.seededRandom(n * 7919);
  for (let i = 0; i < 150; i++) {
    const [bank, cloud] = [Math.floor(i / 3), new three.Mesh(new three.BoxGeometry(), white)];
    cloud.scale.set(30 + 50 * random(i), 7 + 5 * random(i + 200), 24 + 30 * random(i + 400));
    cloud.position.set(
      1200 * random(bank + 600) - 600 + 28 * (i % 3),
      150,
      1200 * random(bank + 800) - 600 + 40 * random(i),
    );
    sky.add(cloud);
  }
  return sky;
}
