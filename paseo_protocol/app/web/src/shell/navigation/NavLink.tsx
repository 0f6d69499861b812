import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";

import { hrefOf, type Route, route } from "../../state";

interface NavLinkProps {
  to: Route;
  isCurrent?: boolean;
  class?: string;
  title?: string;
  children: ComponentChildren;
}

/** A row of the sidebar. It is marked, and brought into view, while its page or one below it is on screen. */
export function NavLink({ to, isCurrent = isAt(to), class: extra = "", ...rest }: NavLinkProps) {
  const element = useRef<HTMLAnchorElement>(null);
  useEffect(() => {
    // Scrolling to an element also moves the place where Tab starts, so only the list's own rows do it.
    if (isCurrent && element.current?.closest(".sidebar-scroll")) element.current.scrollIntoView({ block: "nearest" });
  }, [isCurrent]);
  return <a ref={element} class={`nav-row ${extra}`} href={hrefOf(to)} aria-current={isCurrent && "page"} {...rest} />;
}

export function isAt(to: Route): boolean {
  return `${hrefOf(route.value)}/`.startsWith(`${hrefOf(to)}/`);
}
