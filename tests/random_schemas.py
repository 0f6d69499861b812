"""Random schemas and values over a tiny vocabulary, so that they often meet."""

KEYS = ("a", "b", "kind")
SCALARS = (None, True, False, 0, 1, 2, 3, 6, -1, 0.5, 1.5, "", "a", "b", "ab", "abc", "A", "1", "a1")
PATTERNS = ("^a", "b$", "^[a-z]+$", "^[a-c]{1,2}$", "\\d", "^(a|b)*$")


def random_value(rng, depth=3):
    kind = rng.random()
    if depth == 0 or kind < 0.45:
        return rng.choice(SCALARS)
    if kind < 0.6:
        return [random_value(rng, depth - 1) for _ in range(rng.randrange(3))]
    return {key: random_value(rng, depth - 1) for key in KEYS if rng.random() < 0.5}


def random_document(rng, *, conditions=True):
    """A schema with one definition, which may be recursive."""
    maker = _Maker(rng, conditions)
    return {"allOf": [maker.schema(3, may_refer=True)], "$defs": {"Node": maker.schema(2, may_refer=False)}}


class _Maker:
    def __init__(self, rng, conditions):
        self.rng = rng
        self.conditions = conditions

    def some(self, **choices):
        return {key: self.rng.choice(values) for key, values in choices.items() if self.rng.random() < 0.3}

    def schema(self, depth, *, may_refer=True):
        rng = self.rng
        kinds = ["string", "number", "enum", "types", *["ref"] * may_refer]
        if depth:
            kinds += ["object"] * 4 + ["array", "array", "anyOf", "oneOf", "allOf", "tagged", "any"]
            kinds += ["not", "if"] * self.conditions

        def beside():
            return self.schema(depth - 1, may_refer=may_refer)

        match kind := rng.choice(kinds):
            case "string":
                return {"type": "string", **self.some(minLength=(1, 2), maxLength=(1, 2), pattern=PATTERNS)}
            case "number":
                bounds = self.some(minimum=(0, 1), exclusiveMaximum=(2, 3.5), multipleOf=(0.5, 2, 3))
                return {"type": rng.choice(("integer", "number")), **bounds}
            case "enum":
                return {"enum": rng.sample(SCALARS, rng.randint(1, 3))}
            case "types":
                return {"type": rng.sample(("string", "integer", "null", "boolean"), 2)}
            case "ref":
                return {"$ref": "#/$defs/Node"}
            case "any":
                return {}
            case "object":
                return self.object(depth)
            case "array":
                limits = self.some(minItems=(1, 2), maxItems=(1, 2), uniqueItems=(True,))
                prefix = self.some(prefixItems=([self.schema(depth - 1)],))
                return {"type": "array", "items": self.schema(depth - 1), **limits, **prefix}
            case "tagged":
                return {"oneOf": [self.object(depth, tag) for tag in rng.sample(("a", "b", "ab"), 2)]}
            case "not":
                return {"allOf": [beside()], "not": beside()}
            case "if":
                return {"if": beside(), "then": beside(), "else": beside()}
        return {kind: [beside() for _ in range(rng.randint(2, 3))]}

    def object(self, depth, tag=None):
        rng = self.rng
        fields = {key: self.schema(depth - 1) for key in KEYS if rng.random() < 0.5}
        required = [key for key in fields if rng.random() < 0.5 and key != "kind"]
        if tag:
            fields, required = fields | {"kind": {"const": tag}}, [*required, "kind"]
        others = self.some(additionalProperties=(False, False, True, self.schema(0)))
        rare = self.some(
            patternProperties=({"^b": self.schema(0)},),
            propertyNames=({"maxLength": 1},),
            minProperties=(1,),
            maxProperties=(1, 2),
            unevaluatedProperties=(False,),
        )
        shape = {"type": "object", "properties": fields, "required": required, **others}
        return shape | rare if rng.random() < 0.2 else shape
