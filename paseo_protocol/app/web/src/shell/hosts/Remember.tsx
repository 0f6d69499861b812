interface RememberProps {
  secret: "password" | "link";
  checked: boolean;
  onChange: (checked: boolean) => void;
}

/** The choice to store a secret. It is off until the user turns it on. */
export function Remember({ secret, checked, onChange }: RememberProps) {
  return (
    <div>
      <label class="check">
        <input type="checkbox" checked={checked} onChange={(event) => onChange(event.currentTarget.checked)} />
        Remember the {secret} on this device
      </label>
      <p class="hint">
        {checked
          ? "It is stored unencrypted. Whoever can use this browser can then run commands on the host."
          : "It is forgotten when you close or reload this page."}
      </p>
    </div>
  );
}
