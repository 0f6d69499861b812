"""Every rule that a finding can name. `RULES` holds them by id.

Make a finding from its entry, as in `catalogue.TAG_UNNAMED.finding(summary, file, line)`. Users' waivers and
scripts rely on the ids, so an id never changes. A test holds docs/rules.md to these entries.
"""

from __future__ import annotations

from collections.abc import Mapping

from paseo_protocol.report.findings import RuleId, Severity
from paseo_protocol.report.rule import Fix, Rule

_GATE = "gate it with an `x-capability` (daemon) or `x-feature` (app) that no release knows (C1.5)"
_GATE_IN_SETTINGS = (
    "Send that only to peers with a new {kind} (C1.5), and name that gate under [gates] in the "
    "settings: {lines}"
)
_KEEP_SENDING = Fix(
    "Send only what the old schema allows. To send more, add an optional field beside this one."
)
_KEEP_READING = Fix("Keep reading what old releases send (C1.3, C1.4), and enforce the rest after parsing.")

# Frames that a reader refuses

KEY_MISSING = Rule(
    id=RuleId("key-missing"),
    severity=Severity.BREAK,
    clause="C1.1",
    purpose="The writer may leave out a key that the reader requires.",
    fix=Fix(
        "Keep sending it, or leave it out only behind a gate: an `x-history` entry with `gate` (C1.5).",
        plain=_GATE_IN_SETTINGS,
    ),
    fix_for_old_writer=Fix("Make it optional, with a sensible meaning when it is absent (C1.2)."),
)
KEY_UNKNOWN = Rule(
    id=RuleId("key-unknown"),
    severity=Severity.BREAK,
    clause="C1.1",
    purpose="The writer may send a key that a closed reader refuses.",
    fix=Fix(f"The old reader is closed, so {_GATE}.", plain=_GATE_IN_SETTINGS),
    fix_for_old_writer=Fix("Keep the field, marked `x-until: next` (C1.4).", plain="Keep the field (C1.4)."),
)
VALUE_UNKNOWN = Rule(
    id=RuleId("value-unknown"),
    severity=Severity.BREAK,
    clause="C1.1",
    purpose="The writer may send a value outside the reader's `enum` or `const`.",
    fix=Fix(f"Under `x-values`, mark a new value `x-since: next` and {_GATE}.", plain=_GATE_IN_SETTINGS),
    fix_for_old_writer=Fix(
        "Keep reading the old values; mark those no longer sent `x-until: next` under `x-values` (C1.4).",
        plain="Keep reading the old values (C1.4).",
    ),
)
BRANCH_UNKNOWN = Rule(
    id=RuleId("branch-unknown"),
    severity=Severity.BREAK,
    clause="C1.1",
    purpose="The writer may send a branch that the reader's union lacks.",
    fix=Fix(f"Mark the branch `x-since: next`, and {_GATE}.", plain=_GATE_IN_SETTINGS),
    fix_for_old_writer=Fix(
        "Keep the branch, marked `x-until: next` (C1.4).", plain="Keep the branch (C1.4)."
    ),
)
TYPE_MISMATCH = Rule(
    id=RuleId("type-mismatch"),
    severity=Severity.BREAK,
    clause="C1.1",
    purpose="The writer may send a JSON type that the reader refuses.",
    fix=Fix(f"Keep the old type and add a field for the new one, or {_GATE}.", plain=_GATE_IN_SETTINGS),
    fix_for_old_writer=_KEEP_READING,
)
LIMIT_EXCEEDED = Rule(
    id=RuleId("limit-exceeded"),
    severity=Severity.BREAK,
    clause="C1.1",
    purpose="A number, length or count may be outside the reader's limits.",
    fix=_KEEP_SENDING,
    fix_for_old_writer=_KEEP_READING,
)
PATTERN_MISMATCH = Rule(
    id=RuleId("pattern-mismatch"),
    severity=Severity.BREAK,
    clause="C1.1",
    purpose="Text may fail the reader's `pattern`.",
    fix=_KEEP_SENDING,
    fix_for_old_writer=_KEEP_READING,
)
FORMAT_MISMATCH = Rule(
    id=RuleId("format-mismatch"),
    severity=Severity.BREAK,
    clause="C1.1",
    purpose="Text may fail the reader's `format`.",
    fix=_KEEP_SENDING,
    fix_for_old_writer=_KEEP_READING,
)
CONDITION_UNMET = Rule(
    id=RuleId("condition-unmet"),
    severity=Severity.BREAK,
    clause="C1.1",
    purpose="A value may fail a condition such as `if`, `not` or `dependentRequired`.",
    fix=_KEEP_SENDING,
    fix_for_old_writer=_KEEP_READING,
)
BRANCHES_OVERLAP = Rule(
    id=RuleId("branches-overlap"),
    severity=Severity.BREAK,
    clause="C1.1",
    purpose="A value may match two branches of the reader's `oneOf`.",
    fix=_KEEP_SENDING,
    fix_for_old_writer=Fix("Use `anyOf`, or give each branch a constant tag of its own."),
)
ANY_VALUE = Rule(
    id=RuleId("any-value"),
    severity=Severity.BREAK,
    clause="C1.1",
    purpose="The writer may send any value here, and the reader refuses some.",
    fix=Fix(f"Keep the schema that says what is sent, or {_GATE}.", plain=_GATE_IN_SETTINGS),
    fix_for_old_writer=_KEEP_READING,
)
MESSAGE_REMOVED = Rule(
    id=RuleId("message-removed"),
    severity=Severity.BREAK,
    clause="C1.4",
    purpose="The new side no longer reads a message that the old side sends.",
    fix=Fix("Keep the message, marked `x-until: next` (C1.4).", plain="Keep the message (C1.4)."),
)

# The rest of the contract

MESSAGE_UNGATED = Rule(
    id=RuleId("message-ungated"),
    severity=Severity.NEEDS_GATE,
    clause="C1.5",
    purpose="A message is new to the other side, and no new request asks for it.",
    fix=Fix(
        "Give it a new `x-feature` (from the app) or `x-capability` (from the daemon). If a new request "
        "asks for it, say so with `x-reply` or `x-follows` (C1.5).",
        plain="Add a {kind} for it in this change. Or else name its {kind}, or the new request that it "
        "`follows`, under [gates] in the settings: {lines}",
    ),
)
FIELD_REMOVED = Rule(
    id=RuleId("field-removed"),
    severity=Severity.VIOLATION,
    clause="C1.3",
    purpose="The new side no longer reads a field.",
    fix=Fix("Keep the field, marked `x-until: next` (C1.3, C1.4).", plain="Keep the field (C1.3, C1.4)."),
)
PAYLOAD_REMOVED = Rule(
    id=RuleId("payload-removed"),
    severity=Severity.VIOLATION,
    clause="C1.4",
    purpose="The new side no longer reads a payload listed under `x-refine`.",
    fix=Fix("Keep it under `x-refine`, marked `x-until: next` (C1.4).", plain="Keep it (C1.4)."),
)
DEFAULT_CHANGED = Rule(
    id=RuleId("default-changed"),
    severity=Severity.VIOLATION,
    clause="C1.2",
    purpose="A field's default has changed, so leaving the field out now means something else.",
    fix=Fix("Keep the default, and send the value that you want explicitly."),
)
WRITTEN_FIELD_CHANGED = Rule(
    id=RuleId("written-field-changed"),
    severity=Severity.VIOLATION,
    clause="C1.2",
    purpose="A field that a pydantic model writes but does not read, such as a computed one, has changed.",
    fix=Fix("Keep writing the field as before, and add a new one beside it."),
)
CAUGHT_BY_CATCH_ALL = Rule(
    id=RuleId("caught-by-catch-all"),
    severity=Severity.VIOLATION,
    clause="C1.1",
    purpose="The branch meant for a value refuses it, and only a catch-all or another open branch takes it.",
    fix=Fix("Treat it as a break: the frame parses, but its meaning is lost."),
)
IMPURE_STEP = Rule(
    id=RuleId("impure-step"),
    severity=Severity.VIOLATION,
    clause="C1.6",
    purpose="A schema has a transform, catch or preprocess step.",
    fix=Fix("Normalise after validation instead."),
)
UNION_UNDISCRIMINATED = Rule(
    id=RuleId("union-undiscriminated"),
    severity=Severity.VIOLATION,
    clause="C1.7",
    purpose="A plain union's branches share a tag.",
    fix=Fix("Use `oneOf` with a `discriminator` that names the tag, or Zod's `discriminatedUnion`."),
)
DEFAULT_MISPLACED = Rule(
    id=RuleId("default-misplaced"),
    severity=Severity.VIOLATION,
    clause="C1.8",
    purpose="A container, or the schema of its items, has a default.",
    fix=Fix("Leave the default out, and supply it when normalising."),
)
RPC_NAME = Rule(
    id=RuleId("rpc-name"),
    severity=Severity.VIOLATION,
    clause="C1.9",
    purpose="An RPC's name is not dotted, or does not end in its direction.",
    fix=Fix("Name the pair `area.action.request` and `area.action.response`."),
)
RPC_PAIR = Rule(
    id=RuleId("rpc-pair"),
    severity=Severity.VIOLATION,
    clause="C1.9",
    purpose="A request or response lacks its other half.",
    fix=Fix("Add the other half, with the same prefix."),
)
RPC_REQUEST_ID = Rule(
    id=RuleId("rpc-request-id"),
    severity=Severity.VIOLATION,
    clause="C1.9",
    purpose="An RPC does not always carry `requestId`.",
    fix=Fix("Require `requestId`, in the message or in its payload."),
)
GATED = Rule(
    id=RuleId("gated"),
    severity=Severity.NOTE,
    clause="C1.5",
    purpose="Something new is behind a gate that the old side does not know, so it is never sent there.",
)
MESSAGE_ADDED = Rule(
    id=RuleId("message-added"),
    severity=Severity.NOTE,
    clause="C1.5",
    purpose="A message is new, and only a new request asks for it or it comes with a new feature.",
)
PAYLOAD_ADDED = Rule(
    id=RuleId("payload-added"),
    severity=Severity.NOTE,
    clause="C1.5",
    purpose="A payload under `x-refine` is new, and old readers pass over it.",
)
BRANCH_CAUGHT = Rule(
    id=RuleId("branch-caught"),
    severity=Severity.NOTE,
    clause="C1.5",
    purpose="A branch is new, and the old reader's catch-all takes it.",
)
OBJECT_CLOSED = Rule(
    id=RuleId("object-closed"),
    severity=Severity.NOTE,
    clause="C1.1",
    purpose="An object that said nothing about undeclared keys now refuses or limits them.",
    fix=Fix("Leave it open if old writers send keys that their schema does not declare."),
)
KEYWORD_IGNORED = Rule(
    id=RuleId("keyword-ignored"),
    severity=Severity.NOTE,
    purpose="A keyword that is not compared has changed, or `$schema` names no known draft.",
    fix=Fix("Correct the keyword or the `$schema`, or judge by hand whether old peers are affected."),
)
CHECK_UNMODELLED = Rule(
    id=RuleId("check-unmodelled"),
    severity=Severity.NOTE,
    clause="C1.6",
    purpose="A check that JSON Schema cannot state (a Zod refinement, say) was added, removed or edited.",
    fix=Fix("Judge by hand whether old peers pass it.", printed=False),
)
MODELS_DISAGREE = Rule(
    id=RuleId("models-disagree"),
    severity=Severity.NOTE,
    purpose="Before the change, a pydantic model already refused what the same model writes.",
    fix=Fix("Make the model read what it writes. Until then, no witness can show a break in that field."),
)
ZOD_DIFFERS = Rule(
    id=RuleId("zod-differs"),
    severity=Severity.NOTE,
    purpose="A git ref pins another version of Zod than the installed one that read it.",
    fix=Fix("To be sure of a verdict, run again with that version.", printed=False),
)
EXPORT_MISSING = Rule(
    id=RuleId("export-missing"),
    severity=Severity.NOTE,
    purpose="A git ref lacks one of the exports that the settings name for a sender.",
    fix=Fix("If it was renamed, leave that release out or check it apart: a removal from it is not seen."),
)
DEFINITION_REMOVED = Rule(
    id=RuleId("definition-removed"),
    severity=Severity.NOTE,
    purpose="With `--each-def`, the new side has no definition of this name.",
    fix=Fix("If it was renamed and edited, compare from a root that uses it.", printed=False),
)
DEFINITION_UNREACHED = Rule(
    id=RuleId("definition-unreached"),
    severity=Severity.NOTE,
    purpose="A definition changed, but no root leads to it, so it was not compared.",
    fix=Fix("If it is sent, refer to it from a root."),
)
OPERATION_CHANGED = Rule(
    id=RuleId("operation-changed"),
    severity=Severity.NOTE,
    purpose="A path, webhook, channel or operation of an API document changed or is gone.",
    fix=Fix("Judge by hand whether old peers are affected. Schemas are compared if `components` names them."),
)
ROOTS_INCOMPLETE = Rule(
    id=RuleId("roots-incomplete"),
    severity=Severity.UNPROVEN,
    purpose="The top-level schema reaches less than half of the definitions, and one of the others changed.",
    fix=Fix("Choose roots with `--app`, `--daemon` or `--each-def`, or with the settings for roots."),
)
NOTHING_COMPARED = Rule(
    id=RuleId("nothing-compared"),
    severity=Severity.UNPROVEN,
    purpose="`check` has nothing to compare with: there is no repository or release, or git ignores a file.",
    fix=Fix("Commit the schemas to git, or record a release with `paseo-compat release`."),
)

# Releases and waivers

PAST_REWRITTEN = Rule(
    id=RuleId("past-rewritten"),
    severity=Severity.VIOLATION,
    purpose="The change alters what the schemas say about a past release.",
    fix=Fix("Mark the change `x-since: next` or `x-until: next`, or keep the old shape under `x-history`."),
)
PAST_AMENDED = Rule(
    id=RuleId("past-amended"),
    severity=Severity.NOTE,
    purpose="The change alters a past release on purpose: `release --amend` has updated its digest.",
    fix=Fix("Review the correction.", printed=False),
)
DIGEST_OUTDATED = Rule(
    id=RuleId("digest-outdated"),
    severity=Severity.NOTE,
    purpose="A digest matches, but was made by a reading of the schemas that overlooks some keywords.",
    fix=Fix("Nothing is needed: the next `paseo-compat release` records it again."),
)
DIGEST_MISSING = Rule(
    id=RuleId("digest-missing"),
    severity=Severity.VIOLATION,
    purpose="A release has no digest.",
    fix=Fix(
        "Add releases with `paseo-compat release VERSION`. For one added by hand, run `paseo-compat "
        "release --amend`."
    ),
)
RELEASE_REMOVED = Rule(
    id=RuleId("release-removed"),
    severity=Severity.VIOLATION,
    purpose="A release is no longer in the table of releases.",
    fix=Fix("Restore it under `x-releases`; to end support, run `paseo-compat retire`."),
)
WAIVER_EXPIRED = Rule(
    id=RuleId("waiver-expired"),
    severity=Severity.VIOLATION,
    purpose="A waiver's last day has passed.",
    fix=Fix("Fix what it waived and remove it, or give it a later date."),
)
WAIVER_UNUSED = Rule(
    id=RuleId("waiver-unused"),
    severity=Severity.VIOLATION,
    purpose="A waiver matches no failing finding.",
    fix=Fix(
        "Remove it. If its finding is still there, compare the keys: `message` must list every type reached."
    ),
)

# The project's own files

ANNOTATION_INVALID = Rule(
    id=RuleId("annotation-invalid"),
    severity=Severity.VIOLATION,
    purpose="A keyword is unknown, malformed or misplaced.",
    fix=Fix("Correct it. If it is another tool's keyword, list it under `foreign-keywords`."),
)
RELEASE_UNLISTED = Rule(
    id=RuleId("release-unlisted"),
    severity=Severity.VIOLATION,
    purpose="An annotation names no known release.",
    fix=Fix("Name a release from the table under `x-releases`, or `next`."),
)
GATE_UNDECLARED = Rule(
    id=RuleId("gate-undeclared"),
    severity=Severity.VIOLATION,
    clause="C1.5",
    purpose="A gate names no declared capability or feature.",
    fix=Fix("Add it to the object marked `x-declares`, with `x-since: next`."),
)
GATE_INEFFECTIVE = Rule(
    id=RuleId("gate-ineffective"),
    severity=Severity.VIOLATION,
    clause="C1.5",
    purpose="A gate is of the wrong kind, or the old side already has it, so it cannot protect that reader.",
    fix=Fix(
        "Use a new capability for what the daemon sends, and a new feature for what the app sends. For a "
        "push that only a new request starts, name that request under `follows`."
    ),
)
GATE_UNUSED = Rule(
    id=RuleId("gate-unused"),
    severity=Severity.NOTE,
    purpose="A pattern under `[gates]` matches nothing in the schemas.",
    fix=Fix("Correct the pattern, or remove it."),
)
MESSAGE_UNKNOWN = Rule(
    id=RuleId("message-unknown"),
    severity=Severity.VIOLATION,
    purpose="`x-reply` or `x-follows` names no message of the other side.",
    fix=Fix("Name a message that the other side sends."),
)
MESSAGE_UNLISTED = Rule(
    id=RuleId("message-unlisted"),
    severity=Severity.VIOLATION,
    purpose="A definition looks like a message, but no frame carries it.",
    fix=Fix("Add a reference to it to its sender's list of messages."),
)
GENERATED_STALE = Rule(
    id=RuleId("generated-stale"),
    severity=Severity.VIOLATION,
    purpose="The models are not what the schemas compile to.",
    fix=Fix("Run `python -m paseo_protocol.codegen`, and commit the result."),
)
GENERATION_FAILED = Rule(
    id=RuleId("generation-failed"),
    severity=Severity.VIOLATION,
    purpose="The schemas cannot be compiled.",
    fix=Fix("Correct the place that the finding names.", printed=False),
)
CAPABILITY_UNDECIDED = Rule(
    id=RuleId("capability-undecided"),
    severity=Severity.VIOLATION,
    clause="C3.2",
    purpose="The client has not decided on a capability.",
    fix=Fix(
        "Implement it and add it to `DEFAULT_CAPABILITIES`, or add it to `HOST_RESOURCES` or "
        "`NOT_IMPLEMENTED`."
    ),
)
CAPABILITY_UNKNOWN = Rule(
    id=RuleId("capability-unknown"),
    severity=Severity.VIOLATION,
    clause="C3.2",
    purpose="The client's lists, or a downgrade's mark, name a capability that the schemas do not declare.",
    fix=Fix("Declare it in the schemas, or remove it."),
)
CAPABILITY_NO_DOWNGRADE = Rule(
    id=RuleId("capability-no-downgrade"),
    severity=Severity.VIOLATION,
    clause="C3.4",
    purpose="Nothing says what a client without a capability gets.",
    fix=Fix(
        "Put `x-capability` on what it gates, or mark a function in the `downgrades` file with "
        '`@without("name")`.'
    ),
)
CAPABILITY_TWICE = Rule(
    id=RuleId("capability-twice"),
    severity=Severity.VIOLATION,
    clause="C3.2",
    purpose="The client lists a capability twice.",
    fix=Fix("Keep it in one list, once."),
)
FIXTURE_MISSING = Rule(
    id=RuleId("fixture-missing"),
    severity=Severity.VIOLATION,
    clause="C1.10",
    purpose="A folder that should hold fixtures is empty or gone.",
    fix=Fix("Restore them."),
)
FIXTURE_CORRUPT = Rule(
    id=RuleId("fixture-corrupt"),
    severity=Severity.VIOLATION,
    clause="C1.10",
    purpose="A fixture is unreadable, cut short, or names an unknown release.",
    fix=Fix("Restore it from git."),
)
FIXTURE_UNUSED = Rule(
    id=RuleId("fixture-unused"),
    severity=Severity.VIOLATION,
    clause="C1.10",
    purpose="Nothing replays a file among the fixtures.",
    fix=Fix("Make it a .jsonl recording with at least one frame, or remove it."),
)

# Frames and recordings

FRAME_INVALID = Rule(
    id=RuleId("frame-invalid"),
    severity=Severity.VIOLATION,
    purpose="Today's schemas, or those of the recorded release, refuse a frame.",
    fix=Fix("If the frame is real, correct the schemas.", printed=False),
)
INVALID_FRAME_ACCEPTED = Rule(
    id=RuleId("invalid-frame-accepted"),
    severity=Severity.VIOLATION,
    purpose="A frame that is marked invalid is accepted.",
    fix=Fix("Restore the constraint that refused it.", printed=False),
)
ROUND_TRIP = Rule(
    id=RuleId("round-trip"),
    severity=Severity.VIOLATION,
    purpose="The models refuse a valid frame, or encode it back to a different one.",
    fix=Fix("Regenerate them; if it persists, correct the codec.", printed=False),
)
RELEASE_UNKNOWN = Rule(
    id=RuleId("release-unknown"),
    severity=Severity.NOTE,
    purpose="A recording names a release that the schemas lack.",
    fix=Fix("Add the release to check against it.", printed=False),
)
NEWER_THAN_SCHEMAS = Rule(
    id=RuleId("newer-than-schemas"),
    severity=Severity.NOTE,
    purpose="A peer that is newer than the schemas sent something that they lack.",
    fix=Fix("Take up that release to check it.", printed=False),
)
TYPE_UNKNOWN = Rule(
    id=RuleId("type-unknown"),
    severity=Severity.NOTE,
    purpose="With `replay --release`, that release lacks a recorded message type.",
    fix=Fix("Make sure that a gate keeps the message from that release.", printed=False),
)
RECORDING_CUT = Rule(
    id=RuleId("recording-cut"),
    severity=Severity.NOTE,
    purpose="A recording's last line is incomplete.",
    fix=Fix("Remove that line.", printed=False),
)

# COMPAT tags

TAG_UNNAMED = Rule(
    id=RuleId("tag-unnamed"),
    severity=Severity.VIOLATION,
    clause="C5.2",
    purpose="A tag has no name, or a name of several words.",
    fix=Fix("Start it with `COMPAT(name):`, the name one word."),
)
TAG_UNVERSIONED = Rule(
    id=RuleId("tag-unversioned"),
    severity=Severity.VIOLATION,
    clause="C5.2",
    purpose="A tag does not say which release added the shim.",
    fix=Fix("Write `added in vX.Y.Z`."),
)
TAG_UNDATED = Rule(
    id=RuleId("tag-undated"),
    severity=Severity.VIOLATION,
    clause="C5.2",
    purpose="A tag has no removal date or condition; `check` accepts only a date.",
    fix=Fix("Write `remove after YYYY-MM-DD`; the usual life of a shim is six months."),
)
TAG_VERSION_PLACEHOLDER = Rule(
    id=RuleId("tag-version-placeholder"),
    severity=Severity.VIOLATION,
    clause="C5.2",
    purpose="A tag has a placeholder, such as `v0.3.x`, for a version.",
    fix=Fix("Name the release."),
)
TAG_DATE_IMPOSSIBLE = Rule(
    id=RuleId("tag-date-impossible"),
    severity=Severity.VIOLATION,
    clause="C5.2",
    purpose="A tag's removal date does not exist.",
    fix=Fix("Write it as YYYY-MM-DD."),
)
TAG_DATE_AMBIGUOUS = Rule(
    id=RuleId("tag-date-ambiguous"),
    severity=Severity.VIOLATION,
    clause="C5.2",
    purpose="A tag's removal date has two readings, or is incomplete.",
    fix=Fix("Write it as YYYY-MM-DD."),
)
TAG_DATES_DIFFER = Rule(
    id=RuleId("tag-dates-differ"),
    severity=Severity.VIOLATION,
    clause="C5.2",
    purpose="Tags with the same name have different removal dates.",
    fix=Fix("Give one shim one date, or two shims two names."),
)
TAG_REFERENCE_DANGLING = Rule(
    id=RuleId("tag-reference-dangling"),
    severity=Severity.VIOLATION,
    clause="C5.1",
    purpose="A comment refers to a tag that no scanned file has.",
    fix=Fix("Correct the name, or delete the reference if the shim has gone."),
)
FALLBACK_UNTAGGED = Rule(
    id=RuleId("fallback-untagged"),
    severity=Severity.VIOLATION,
    clause="C5.3",
    purpose="Code falls back for an older peer without a tag.",
    fix=Fix("Tag the statement with `COMPAT(name): added in vX.Y.Z, remove after YYYY-MM-DD`."),
)
FILE_UNREADABLE = Rule(
    id=RuleId("file-unreadable"),
    severity=Severity.UNPROVEN,
    clause="C5.4",
    purpose="A source file or folder cannot be read or parsed.",
    fix=Fix("Correct the syntax, or add the file to `exclude`."),
)
SHIM_REMOVABLE = Rule(
    id=RuleId("shim-removable"),
    severity=Severity.VIOLATION,
    clause="C5.4",
    purpose="Every condition for removing a shim is met.",
    fix=Fix("Delete the shim and its tag, or give it a later date."),
)
FILE_SKIPPED = Rule(
    id=RuleId("file-skipped"),
    severity=Severity.NOTE,
    clause="C5.4",
    purpose="A file in a language that the scan does not read seems to hold a tag.",
    fix=Fix("Put the tag in the code that the shim serves, or add the file to `exclude`."),
)

RULES: Mapping[str, Rule] = {rule.id: rule for rule in list(globals().values()) if isinstance(rule, Rule)}
"""All the rules above by id, in the order written."""
