import { Field } from "../../ui";

interface SelectProps {
  label: string;
  hint?: string;
  value: string;
  choices: { id: string; label: string; disabled?: boolean }[];
  onChange: (id: string) => void;
}

export function Select({ label, hint, value, choices, onChange }: SelectProps) {
  return (
    <Field label={label} hint={hint}>
      {(control) => (
        <select {...control} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
          {choices.map(({ id, label, disabled }) => (
            <option key={id} value={id} disabled={disabled}>
              {label}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}
