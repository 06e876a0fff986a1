// Uploads go a piece at a time, each when the kernel asks for more. Downloads are put together here.

function initialize({model}) {
  let pieces = []
  model.on("msg:custom", ({kind, name}, buffers) => {
    if (kind == "piece") pieces.push(...buffers)
    if (kind != "save") return
    const href = URL.createObjectURL(new Blob(pieces))
    pieces = []
    Object.assign(document.createElement("a"), {href, download: name}).click()
    setTimeout(() => URL.revokeObjectURL(href), 60_000)
  })
}

function render({model, el}) {
  const input = Object.assign(document.createElement("input"), {type: "file", hidden: true})
  const button = Object.assign(document.createElement("button"), {
    className: "jupyter-button widget-button",
    textContent: "Open",
    title: "A table of stars, a catalogue, a saved selection, or IDs of Sagittarius stream members",
    onclick: () => input.click(),
  })
  let file = null
  let sent = 0

  async function sendPiece() {
    const piece = await file.slice(sent, sent + PIECE_BYTES).arrayBuffer()
    const first = sent == 0
    sent += PIECE_BYTES
    button.textContent = `${Math.min(Math.floor(100 * sent / file.size), 100)}%`
    model.send({name: file.name, first, last: sent >= file.size}, undefined, [piece])
  }

  input.onchange = () => {
    [file, sent, button.disabled] = [input.files[0], 0, true]
    sendPiece()
  }
  model.on("msg:custom", ({kind}) => {
    if (file && kind == "more") sendPiece()
    if (kind == "stop") [file, input.value, button.textContent, button.disabled] = [null, "", "Open", false]
  })
  el.append(button, input)
}

export default {initialize, render}
