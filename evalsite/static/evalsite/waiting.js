// Shows a page's results once they are ready. Reloading meanwhile would close an open menu.
const EVERY_MS = 1000;

// Returns the seconds that the work has taken so far, or null once the server has anything else to say.
async function secondsSoFar(address) {
  const answer = await fetch(address, { redirect: "manual", cache: "no-store" });
  if (answer.status !== 202) return null;
  const page = new DOMParser().parseFromString(await answer.text(), "text/html");
  return page.querySelector("#so-far").textContent;
}

function show(address) {
  if (address.search === location.search) location.reload();
  else location.replace(address);
}

async function look() {
  const link = document.querySelector("#waiting a");
  const shown = document.querySelector("#so-far");
  const seconds = await secondsSoFar(link.href).catch(() => shown.textContent);
  if (seconds !== null) {
    shown.textContent = seconds;
    setTimeout(look, EVERY_MS);
    return;
  }
  link.hash = location.hash;
  // Leaving the page would cancel a download that has been asked for in the menu.
  if (document.querySelector("details.menu[open]")) {
    link.textContent = "Show the results";
    document.querySelector("#waiting").replaceChildren("The wait is over. ", link);
  } else {
    show(new URL(link.href));
  }
}

setTimeout(look, EVERY_MS);
