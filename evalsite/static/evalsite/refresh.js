// Keeps #live up to date, without the reload that would close a menu or lose a selection.
setInterval(async () => {
  if (document.hidden) return;
  const answer = await fetch(location.href);
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  const fresh = page.querySelector("#live");
  if (fresh) document.querySelector("#live").replaceWith(fresh);
}, 5000);
