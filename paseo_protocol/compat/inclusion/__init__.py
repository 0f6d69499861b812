"""Does a reader accept everything that a writer may send?

The two schemas are walked side by side. Each *pair* of shapes gives

- *gaps*: ways in which the writer's value itself may be refused (a missing key, an unknown constant), and
- *links*: pairs for the parts of the value (a field, an item), or for some of the values (one branch).

A pair is made once, so recursive schemas give a finite graph. If no gap can be reached from the root pair,
the graph is a simulation of the writer by the reader, and that proves inclusion. Where the reader has several
branches, linking to any of them keeps the proof sound; choosing well only avoids gaps that are not real.

A gap is a suspicion. It becomes a finding with a witness only if one of its values, wrapped link by link
up to the root, is allowed by the writer and refused by the reader at every level.

    graph.py      pairs, gaps and links, and the routes through them
    comparison.py makes the graph
    branches.py   chooses among a reader's branches
    kinship.py    which of them was meant
    unions.py     takes a union apart
    conditions.py `not`, `if` and the like
    overlap.py    whether two shapes can share a value
    scalars.py    strings and numbers
    containers.py objects and arrays
    witnesses.py  from a gap to a frame
"""
