import { Component, type ComponentChildren } from "preact";

interface Props {
  /** What the children draw. They are tried again when it changes. */
  value: unknown;
  fallback: () => ComponentChildren;
  children: ComponentChildren;
}

/** Draws `fallback` if the children throw, so that one bad item never takes down the page. */
export class Guarded extends Component<Props, { failure: { value: unknown } | null }> {
  override componentDidCatch(): void {
    this.setState({ failure: { value: this.props.value } });
  }

  override render({ value, fallback, children }: Props) {
    const { failure } = this.state;
    return failure && failure.value === value ? fallback() : children;
  }
}
