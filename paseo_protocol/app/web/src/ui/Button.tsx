import type { ButtonHTMLAttributes } from "preact";

import { Icon, type IconName } from "./Icon";

export interface ButtonProps extends Omit<ButtonHTMLAttributes<HTMLButtonElement>, "class" | "icon"> {
  variant?: "primary" | "secondary" | "ghost" | "danger";
  icon?: IconName;
  small?: boolean;
  /** Shows a spinner and ignores clicks. Unlike `disabled`, it keeps the focus. */
  busy?: boolean;
  class?: string;
}

export function Button({ variant = "secondary", icon, small, busy, class: extra, children, ...rest }: ButtonProps) {
  const shown = busy ? "spinner" : icon;
  return (
    <button
      type="button"
      class={["button", variant, small && "small", extra].filter(Boolean).join(" ")}
      {...rest}
      {...(busy && { "aria-disabled": true, onClick: (event: Event) => event.preventDefault() })}
    >
      {shown && <Icon name={shown} size={small ? 14 : 16} />}
      {children}
    </button>
  );
}

/** A button that shows only an icon. `label` is its accessible name and its tooltip. */
export function IconButton({ label, class: extra = "", ...rest }: ButtonProps & { icon: IconName; label: string }) {
  return <Button variant="ghost" class={`square ${extra}`} aria-label={label} title={label} {...rest} />;
}
