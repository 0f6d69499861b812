"""Writes another release's schema into a project's annotated schemas, for `paseo-compat adopt`.

*Ours* is the project's view at the new release, and *theirs* is the schema that it must come to equal. The
work goes in rounds. Each round loads the edited files, walks the two together (`pairing`), and takes the most
urgent kind of step that the walk asks for:

1. Split a definition whose uses now need different things (`sharing`).
2. Uncover what was hidden at this release, such as a field that returns, so that it can be compared.
3. Add, remove and replace (`annotating`, with `writing` for all that is new).
4. Record the changes that need a copy of a whole schema in `x-history`, once its insides are right.

In these modules, a `ReleaseSet` called `life` holds the releases in which a frame can reach a schema. `span`
holds those in which the adopted changes apply, and `Written` is a schema as its file has it.

The rounds end when the walk asks for nothing. None of this is trusted: `proof` compares the result with the
input by the gate's own engine, and every other release with what it was, before `command` writes a file.
"""
