// Draws a figure in a browser, where labels can be laid out again as the reader zooms and turns.
window.drawChart = (element, spec, options = {}) => {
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
  return window.vegaEmbed(element, spec, { actions: false, renderer: "svg", patch: liveLabels, ...options });
};
