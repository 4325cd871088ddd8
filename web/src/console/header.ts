// The name and the tabs, at the start of each page's <header>.

import { make, withToken } from "./dom";

const TABS = { Collect: "/", Review: "/review" };

export function showHeader(current: keyof typeof TABS): void {
  const tabs = Object.entries(TABS).map(([name, path]) => {
    const tab = make("a", "", name);
    if (name === current) tab.setAttribute("aria-current", "page");
    else tab.href = withToken(path);
    return tab;
  });
  document.querySelector("header")!.prepend(make("h1", "", "Telehand"), make("nav", "", ...tabs));
}
