// A clicker goes through a lesson's steps, then its other slides, and then on to the next lesson.

import { isShown } from "../common/page/dom.js";
import { onClicker, scrollPage } from "../common/page/presenter.js";
import { change, state } from "./state.js";

/** @param {HTMLElement} body @param {ReturnType<typeof import("./slides.js").slideShow>} slides @param {() => void} pause */
export function followClicker(body, slides, pause) {
  /** The step that a press leads to, if any. The steps stand between the first slide and the second. @param {number} by */
  function nextStep(by) {
    const { tour = [] } = state.shown?.page.player ?? {};
    const step = Number(state.settings.step ?? -1);
    if (slides.current() > 0) return slides.current() === 1 && by < 0 ? tour.at(-1) : undefined;
    return by > 0 ? tour.find((each) => each > step) : tour.findLast((each) => each < step);
  }

  /** @param {number} by */
  function press(by) {
    pause();
    const [step, stepping] = [nextStep(by), "step" in state.settings && slides.current() === 0];
    if (step !== undefined) {
      if (slides.current() > 0) slides.go(0);
      return change({ step });
    }
    if (!(stepping && by < 0) && scrollPage(by)) return;
    if (stepping) change({ step: null });
    if (stepping && by < 0) return;
    const onward = body.querySelector(by > 0 ? ".onward .next" : ".onward .previous");
    if (slides.go(slides.current() + by) || !(onward instanceof HTMLElement)) return;
    onward.click();
    if (by < 0) slides.openAtEnd();
  }

  onClicker(() => isShown(body), press);
}
