import type { Player, Controls as Wish } from "worldmesh";
import type { Game } from "./game";
import type { Hands } from "./hands";
import { element } from "./hud";

const RADIANS_PER_PIXEL = 0.0025;

/** Turns keys and the mouse into walking, looking, acting and talking. */
export class Controls {
  look = { yaw: 0, pitch: 0 };
  #down = new Set<string>();
  #canvas = element("world");
  #menu = element<HTMLDialogElement>("menu");
  #say = element<HTMLInputElement>("say");

  constructor(player: Player<Game>, hands: Hands) {
    this.#listenToMouse(hands);
    this.#listenToKeys(hands);
    this.#listenToChat(player);
    this.#menu.showModal();
    element("play").onclick = () => {
      this.#menu.close();
      this.#canvas.requestPointerLock()?.catch(() => {}); // The next click asks again.
    };
  }

  wish(): Wish {
    const key = (code: string) => Number(this.#down.has(code));
    return { forward: key("KeyW") - key("KeyS"), right: key("KeyD") - key("KeyA"), jump: !!key("Space"), ...this.look };
  }

  #listenToMouse(hands: Hands) {
    document.onpointerlockchange = () => document.pointerLockElement || this.#menu.showModal();
    document.oncontextmenu = (event) => event.preventDefault();
    this.#canvas.onwheel = (event) => hands.choose(hands.slot + Math.sign(event.deltaY));
    this.#canvas.onmousedown = (event) => {
      if (!document.pointerLockElement) element("play").click();
      if (event.button === 0) hands.strike();
      if (event.button === 2) hands.use();
    };
    this.#canvas.onmousemove = ({ movementX, movementY }) => {
      if (!document.pointerLockElement) return;
      this.look.yaw -= movementX * RADIANS_PER_PIXEL;
      this.look.pitch = Math.max(-1.55, Math.min(this.look.pitch - movementY * RADIANS_PER_PIXEL, 1.55));
    };
  }

  #listenToKeys(hands: Hands) {
    window.onblur = () => this.#down.clear();
    window.onkeyup = (event) => this.#down.delete(event.code);
    window.onkeydown = (event) => {
      if (this.#menu.open || event.target === this.#say) return;
      if (event.key === "Enter" || event.key === "/") {
        this.#say.hidden = false;
        this.#say.focus();
      } else if (event.code === "KeyE") hands.enter();
      else if (/^Digit[1-9]$/.test(event.code)) hands.press(Number(event.code.at(-1)) - 1);
      else this.#down.add(event.code);
    };
  }

  #listenToChat(player: Player<Game>) {
    this.#say.onblur = () => Object.assign(this.#say, { hidden: true, value: "" });
    this.#say.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      const line = this.#say.value.trim();
      if (line) (line.startsWith("/") ? player.command(line) : player.chat(line)).catch(reportError);
      this.#say.blur();
    };
  }
}
