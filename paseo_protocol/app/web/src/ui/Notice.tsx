import type { ComponentChildren } from "preact";

import { Icon, type IconName } from "./Icon";

const ICONS = { plain: "info", accent: "info", success: "check-circle", warning: "alert", danger: "error" } as const;

interface NoticeProps {
  tone?: keyof typeof ICONS;
  icon?: IconName;
  /** A button to show after the text. */
  action?: ComponentChildren;
  children: ComponentChildren;
}

/** A sentence on a tinted strip. Screen readers announce it, and at once if its tone is `danger`. */
export function Notice({ tone = "plain", icon = ICONS[tone], action, children }: NoticeProps) {
  return (
    <div class={`notice ${tone}`}>
      <Icon name={icon} />
      <div class="notice-text" role={tone === "danger" ? "alert" : "status"}>
        {children}
      </div>
      {action}
    </div>
  );
}

/** Fills a place that has nothing to show, and says why. `children` is the sentence under the title. */
export function Empty({ icon, title, action, children }: Partial<Omit<NoticeProps, "tone">> & { title: string }) {
  return (
    <div class="empty">
      {icon && <Icon name={icon} size={22} />}
      <h2>{title}</h2>
      {children && <p>{children}</p>}
      {action}
    </div>
  );
}
