export { Button, IconButton } from "./Button";
export { Dialog } from "./Dialog";
export { Field } from "./Field";
export { Icon, type IconName } from "./Icon";
export { Menu, type MenuItem } from "./Menu";
export { Empty, Notice } from "./Notice";
export { messageOf, showError, Toasts } from "./Toasts";
export { useAction } from "./useAction";
