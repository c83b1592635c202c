// Draws a figure in a browser, where labels can be laid out again as the reader zooms and turns.
window.drawChart = async (element, spec) => {
  const liveLabels = (vega) => {
    const labels = vega.marks.find((mark) => mark.name === "labels_marks");
    if (!labels) return vega;
    vega.marks = vega.marks.filter((mark) => mark.name !== "leaders_marks");
    const moved = (spec.params ?? []).map((param) => `${param.name}`).concat("domain('x')[0]");
    for (const channel of ["dx", "dy", "opacity"]) delete labels.encode.update[channel];
    labels.transform = [{
      type: "label",
      size: { signal: `[width + 0 * (${moved.join(" + ")}), height]` },
      anchor: ["right", "left", "top", "bottom", "top-right", "bottom-left", "top-left", "bottom-right"],
      offset: [9],
      avoidBaseMark: false,
      avoidMarks: ["points_marks"],
    }];
    return vega;
  };
  const { view } = await window.vegaEmbed(element, spec, { actions: false, renderer: "svg", patch: liveLabels });
  if (spec.params?.some((param) => param.name === "turn")) {
    view.addEventListener("pointermove", (event) => {
      if (event.buttons !== 1) return;
      const turn = ((view.signal("turn") + event.movementX / 2 + 540) % 360) - 180;
      const tilt = Math.max(-90, Math.min(90, view.signal("tilt") + event.movementY / 2));
      view.signal("turn", turn).signal("tilt", tilt).runAsync();
    });
  }
  return view;
};
