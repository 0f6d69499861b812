import { useId, useRef, useState } from "preact/hooks";

import { Button, type ButtonProps, IconButton } from "./Button";
import { Icon, type IconName } from "./Icon";

export interface MenuItem {
  label: string;
  onSelect: () => void;
  description?: string;
  icon?: IconName;
  /** Give it for every item of a menu that picks one value. */
  checked?: boolean;
  danger?: boolean;
  disabled?: boolean;
}

const MARGIN = 8;

/** A button that opens a menu. Without children it shows only its icon, and `label` names it. */
export function Menu({ label, items, icon, children, ...rest }: ButtonProps & { label: string; items: MenuItem[] }) {
  const id = useId();
  const element = useRef<HTMLDivElement>(null);
  const [isOpen, setOpen] = useState(false);

  function select(item: MenuItem) {
    if (item.disabled) return;
    element.current!.hidePopover();
    item.onSelect();
  }

  const trigger = { popovertarget: id, "aria-haspopup": "menu", "aria-expanded": isOpen, ...rest } as const;
  return (
    <>
      {children ? (
        <Button variant="ghost" icon={icon} title={label} {...trigger}>
          <span class="visually-hidden">{label}: </span>
          {children}
          <Icon name="chevron-down" size={12} />
        </Button>
      ) : (
        <IconButton icon={icon ?? "more"} label={label} {...trigger} />
      )}
      <div
        ref={element}
        id={id}
        class="menu"
        popover="auto"
        role="menu"
        aria-label={label}
        onBeforeToggle={({ newState, currentTarget }) => {
          if (newState === "open") placeBesideButton(currentTarget);
          setOpen(newState === "open");
        }}
        onToggle={({ currentTarget: menu }) =>
          (menu.querySelector<HTMLElement>("[aria-checked=true]") ?? menu.querySelector("button"))?.focus()
        }
        onKeyDown={(event) => moveFocus(event, event.currentTarget)}
      >
        {isOpen &&
          items.map((item) => (
            <button
              type="button"
              role={item.checked === undefined ? "menuitem" : "menuitemradio"}
              class={item.danger ? "danger" : undefined}
              tabIndex={-1}
              aria-checked={item.checked}
              aria-disabled={item.disabled}
              onClick={() => select(item)}
            >
              {item.icon && <Icon name={item.icon} />}
              <span>
                {item.label}
                {item.description && <span class="hint">{item.description}</span>}
              </span>
              {item.checked && <Icon name="check" size={14} />}
            </button>
          ))}
      </div>
    </>
  );
}

/** Opens towards the middle of the window, where there is most room. */
function placeBesideButton(menu: HTMLElement): void {
  const button = menu.previousElementSibling!.getBoundingClientRect();
  const opensDown = button.top < innerHeight / 2;
  const opensRight = button.left + button.width / 2 < innerWidth / 2;
  Object.assign(menu.style, {
    left: opensRight ? `${button.left}px` : "auto",
    right: opensRight ? "auto" : `${innerWidth - button.right}px`,
    top: opensDown ? `${button.bottom + 4}px` : "auto",
    bottom: opensDown ? "auto" : `${innerHeight - button.top + 4}px`,
    maxWidth: `min(22rem, ${(opensRight ? innerWidth - button.left : button.right) - MARGIN}px)`,
    maxHeight: `${(opensDown ? innerHeight - button.bottom : button.top) - 2 * MARGIN}px`,
  });
}

function moveFocus(event: KeyboardEvent, menu: HTMLElement): void {
  if (event.key === "Tab") return menu.hidePopover();
  if (event.key === "Escape") return event.stopPropagation(); // It closes the menu, and nothing around it.
  const items = [...menu.querySelectorAll("button")];
  const current = items.findIndex((item) => item === document.activeElement);
  const next = { ArrowDown: current + 1, ArrowUp: current - 1, Home: 0, End: -1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  items.at(next % items.length)?.focus();
}
