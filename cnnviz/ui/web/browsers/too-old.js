// Tells a browser that is too old so, in place of a blank page. Any browser must be able to run this: keep to ES3.

(function () {
  var OLDEST = "Safari or iOS 16.5, Chrome or Edge 112, or Firefox 126";

  function nestsRules() {
    var style = document.body.appendChild(document.createElement("style"));
    style.textContent = "html { & body { --nested: yes } }";
    var nested = getComputedStyle(document.body).getPropertyValue("--nested");
    document.body.removeChild(style);
    return Boolean(nested);
  }

  // Nesting came last to Safari and Chrome. Zoom is not used, but came with the oldest Firefox that was tried.
  if (window.DecompressionStream && CSS.supports("zoom", "2") && nestsRules()) return;

  document.title = "cnnviz";
  // This also takes away the element that Streamlit would draw in.
  document.body.innerHTML =
    '<p role="alert" style="max-width: 26em; margin: 4em auto; padding: 1em; font: 18px/1.5 sans-serif">' +
    "This browser is too old for cnnviz, which needs at least " +
    OLDEST +
    ".</p>";
})();
