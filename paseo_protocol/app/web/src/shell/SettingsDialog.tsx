import { changeSettings, isApple, isTouch, settings } from "../state";
import { Dialog, Icon, showError } from "../ui";
import { isNotifying, permission, setNotifying } from "./notifications";
import { closeOverlay } from "./overlays";

const THEMES = [
  { theme: "system", label: "System", icon: "screen" },
  { theme: "light", label: "Light", icon: "sun" },
  { theme: "dark", label: "Dark", icon: "moon" },
] as const;

const ABOUT_NOTIFICATIONS = {
  default: "They arrive while Rambla is open, also in the background.",
  granted: "They arrive while Rambla is open, also in the background.",
  denied: "This browser blocks them. Allow them in its settings for this site.",
  unsupported: "This browser offers none here. They need HTTPS or localhost, and on an iPhone the installed app.",
};

const SHORTCUTS = [
  ["Go to an agent or a workspace", isApple ? "⌘ K" : "Ctrl K"],
  ["Previous or next agent", isApple ? "⌥ ↑ ↓" : "Alt ↑ ↓"],
] as const;

export function SettingsDialog() {
  return (
    <Dialog title="Settings" onClose={closeOverlay}>
      <div class="form shell-settings">
        <section>
          <h3>Theme</h3>
          <div class="tabs" role="group" aria-label="Theme">
            {THEMES.map(({ theme, label, icon }) => (
              <button
                type="button"
                aria-pressed={settings.value.theme === theme}
                onClick={() => changeSettings({ theme })}
              >
                <Icon name={icon} />
                {label}
              </button>
            ))}
          </div>
        </section>
        <section>
          <h3>Notifications</h3>
          <label class="check">
            <input
              type="checkbox"
              checked={isNotifying()}
              disabled={permission.value === "denied" || permission.value === "unsupported"}
              onChange={(event) => void setNotifying(event.currentTarget.checked).catch(showError)}
            />
            Notify me when an agent needs attention
          </label>
          <p class="hint">{ABOUT_NOTIFICATIONS[permission.value]}</p>
        </section>
        {!isTouch.value && (
          <section>
            <h3>Keyboard</h3>
            <dl>
              {SHORTCUTS.map(([action, keys]) => (
                <div>
                  <dt>{action}</dt>
                  <dd>
                    {keys.split(" ").map((key) => (
                      <kbd class="shell-key">{key}</kbd>
                    ))}
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        )}
      </div>
    </Dialog>
  );
}
