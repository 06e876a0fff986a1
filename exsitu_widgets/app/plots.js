// Shows the kernel's images in Bokeh figures, and tells the kernel what each figure looks at.

const {Uint8NDArray} = Bokeh.require("core/util/ndarray")

async function embed(el, name, item) {
  const panel = Object.assign(document.createElement("div"), {className: `exsitu-view exsitu-${name}`})
  const caption = Object.assign(document.createElement("div"), {className: "exsitu-caption"})
  const canvas = Object.assign(document.createElement("div"), {className: "exsitu-figure"})
  panel.append(canvas, caption)
  el.append(panel)
  const [view] = (await Bokeh.embed.embed_item(item, canvas)).roots
  const named = wanted => view.model.document.get_model_by_name(wanted)
  return {view, caption, named, plot: view.model}
}

function keepSkyRound({plot, view, named}) {
  const {x_range: x, y_range: y} = plot
  const {width, height} = view.frame.bbox
  const half = (y.end - y.start) * width / height / 2
  const middle = (x.start + x.end) / 2
  if (Math.abs(2 * half / (x.end - x.start) - 1) > 0.005) x.setv({start: middle - half, end: middle + half})
  named("clusters").visible = height / (y.end - y.start) > 280
}

function windowOf({plot: {x_range: x, y_range: y}, view}) {
  const {width, height} = view.frame.bbox
  return [x.start, x.end, y.start, y.end, Math.round(width), Math.round(height)]
}

const isVisible = ([left, right, bottom, top, width, height]) =>
  left < right && bottom < top && width > 0 && height > 0

async function start(model, el, signal) {
  // Bokeh measures its container, which is not yet on the page when a widget is rendered.
  while (!el.isConnected && !signal.aborted) await new Promise(requestAnimationFrame)
  const views = {}
  for (const [name, item] of Object.entries(model.get("items"))) views[name] = await embed(el, name, item)

  let waiting = false
  function report() {
    if (waiting) return
    waiting = true
    requestAnimationFrame(() => {
      if (isVisible(windowOf(views.sky))) keepSkyRound(views.sky)
      waiting = false
      const windows = Object.entries(views).map(([name, view]) => [name, windowOf(view)])
      if (!windows.every(([, window]) => isVisible(window))) return
      model.set("windows", Object.fromEntries(windows))
      model.save_changes()
    })
  }

  function draw({windows, captions, outlines}, buffers) {
    Object.entries(windows).forEach(([name, [left, right, bottom, top, width, height]], i) => {
      const {buffer, byteOffset, byteLength} = buffers[i]
      const image = new Uint8NDArray(buffer.slice(byteOffset, byteOffset + byteLength), [height, width])
      views[name].named("stars").data = {image: [image], x: [left], y: [bottom], dw: [right - left], dh: [top - bottom]}
      views[name].caption.textContent = captions[name]
    })
    views.energy.named("outlines").data = outlines
    requestAnimationFrame(() => {
      el.dataset.frames = Number(el.dataset.frames ?? 0) + 1
      model.send({kind: "drawn"})
    })
  }

  for (const {plot} of Object.values(views)) {
    const {inner_width, inner_height} = plot.properties
    for (const source of [plot.x_range, plot.y_range, inner_width, inner_height]) source.change.connect(report)
  }
  model.on("msg:custom", draw)
  signal.addEventListener("abort", () => {
    model.off("msg:custom", draw)
    Object.values(views).forEach(({view}) => view.remove())
  })
  report()
  model.send({kind: "ready"})
}

export default {
  render({model, el}) {
    const life = new AbortController()
    start(model, el, life.signal)
    return () => life.abort()
  },
}
