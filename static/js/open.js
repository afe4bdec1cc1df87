// Fetches the page that the browser navigated to. A navigation carries only the cookie, which other local ports get
// too, so the server answers it with nothing but this script.
//
// The request is synchronous, so that the page reaches the parser as part of the navigation: anchors, autofocus and
// scroll positions work as on any page, and the previous page stays on screen until this one is ready.
{
  const request = new XMLHttpRequest();
  request.open("GET", location.href, false);
  request.setRequestHeader("Interlock-Proof", localStorage["Interlock-Proof"] ?? "none");
  request.send();
  history.replaceState(history.state, "", request.responseURL + location.hash); // it may have been redirected
  if (request.getResponseHeader("Content-Type")?.startsWith("text/html")) {
    document.write(request.responseText);
  } else {
    document.write("<pre></pre>");
    document.querySelector("pre").textContent = request.responseText;
  }
}
