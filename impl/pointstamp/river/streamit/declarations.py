"""Checking a program's streams. A composite compiles to code that lists its parts."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from lark import Token

from pointstamp.river.expressions import EXPRESSIONS, STATEMENTS
from pointstamp.river.expressions.python import statements
from pointstamp.river.expressions.translator import Node
from pointstamp.river.expressions.types import INT, VOID, Array, Scalar, Type
from pointstamp.river.program import Annotations
from pointstamp.river.streamit.code import Code, CodeTranslator, Faults, scalar_of
from pointstamp.river.streamit.filter_code import FilterCode, FilterTranslator, LaneTranslator
from pointstamp.syntax.parsing import Grammar, span_of
from pointstamp.syntax.source import Source, Span, suggestion

GRAMMAR = Grammar(EXPRESSIONS, STATEMENTS, Path(__file__).with_name("streamit.lark"))

_ALLOWED = {
    "pipeline": ("add",),
    "splitjoin": ("split", "add", "join"),
    "feedbackloop": ("join", "body", "loop", "split", "enqueue"),
}


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Type
    written: Node | None = None
    """None for a variable that an anonymous stream takes from around it."""

    @property
    def has_default(self) -> bool:
        return self.written is not None and self.written.children[2] is not None


@dataclass(frozen=True)
class Head:
    name: str
    span: Span
    types: tuple[Scalar, Scalar] | None
    """Of input and output items. An anonymous composite may leave them to its parts."""
    parameters: tuple[Parameter, ...] = ()
    annotations: Annotations = field(default_factory=Annotations)


@dataclass(frozen=True)
class FilterDeclaration:
    head: Head
    enter: Code
    """Fills in defaults, and checks and copies arrays."""
    one_by_one: FilterCode
    in_lanes: FilterCode


@dataclass(frozen=True)
class CompositeDeclaration:
    head: Head
    enter: Code
    shape: str
    body: Code
    """Runs on `Parts`."""


Declaration = FilterDeclaration | CompositeDeclaration


@dataclass(frozen=True)
class Site:
    """An ``add``, ``body`` or ``loop`` statement."""

    role: str
    stream: str | Declaration | None
    """A name, an anonymous stream, or None for ``Identity``."""
    span: Span
    annotations: Annotations = field(default_factory=Annotations)
    item: Scalar = VOID
    """The type in ``Identity<float>``."""


class Declarations:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.places = Faults()
        self.heads: dict[str, Head] = {}
        self.named: dict[str, Declaration] = {}
        self.added: set[str] = set()
        """The streams that another one adds."""
        streams: list[Node] = GRAMMAR.parse(source).children
        for stream in streams:
            self._read_head(stream)
        for head, stream in zip(self.heads.values(), streams, strict=True):
            try:
                self.named[head.name] = self._compile_named(head, stream.children[2])
            except RecursionError:
                raise head.span.error(f"{head.name} is nested too deeply") from None

    def top(self) -> Declaration:
        """The last stream that no other adds."""
        return self.named[[*self.named, *(n for n in self.named if n not in self.added)][-1]]

    def _read_head(self, stream: Node) -> None:
        annotations, signature, definition = stream.children
        name, listed = definition.children[-3:-1]
        reader = CodeTranslator(self.source, self.places)
        if name in self.heads:
            raise reader.span(name).error(f"{str(name)!r} is already declared")
        parameters = tuple(
            Parameter(str(each.children[1]), reader.type_of(each.children[0]), each)
            for each in listed.children
        )
        stated = _annotations_of(self.source, annotations)
        head = Head(str(name), reader.span(name), _types_of(signature), parameters, stated)
        self.heads[head.name] = head

    def _compile_named(self, head: Head, definition: Node) -> Declaration:
        if definition.data == "filter":
            return self.compile_filter(head, definition.children[-1])
        return self.compile_composite(head, definition.children[0], definition.children[-1])

    def compile_filter(self, head: Head, members: Node) -> FilterDeclaration:
        assert head.types is not None
        if head.types[0] == VOID:
            raise head.span.error(
                f"{head.name} takes no input; leave it out, and bind the items with --input"
            )
        versions = []
        for kind in (FilterTranslator, LaneTranslator):
            translator = kind(self.source, self.places, *head.types)
            enter = _compile_entry(translator, head)
            versions.append((enter, translator.translate_filter(members)))
        (enter, one_by_one), (_, in_lanes) = versions
        return FilterDeclaration(head, enter, one_by_one, in_lanes)

    def compile_composite(self, head: Head, shape: Node, block: Node) -> CompositeDeclaration:
        translator = _CompositeTranslator(self, head, str(shape.children[0]))
        enter = _compile_entry(translator, head)
        body = translator.compile(translator.statement(block))
        return CompositeDeclaration(head, enter, translator.shape, body)


def _types_of(signature: Node) -> tuple[Scalar, Scalar]:
    takes, gives = signature.children
    return scalar_of(takes), scalar_of(gives)


def _annotations_of(source: Source, node: Node) -> Annotations:
    stated = Annotations()
    for annotation in node.children:
        match annotation.children:
            case ["Parallel"] | ["Parallel", None]:
                stated = replace(stated, parallel=True)
            case ["Fuse", Token() as name]:
                stated = replace(stated, fuse=str(name))
            case ["Group", Token() as name]:
                stated = replace(stated, group=str(name))
            case _:
                message = "a stream's annotations are @Parallel, @Fuse(NAME) and @Group(NAME)"
                raise span_of(source, annotation).error(message)
    return stated


def _compile_entry(translator: CodeTranslator, head: Head) -> Code:
    code: list[ast.stmt] = []
    for parameter in head.parameters:
        if parameter.written is None:
            slot = translator.declare_slot(parameter.name, parameter.type)
            code += translator.lines("slot = run.copy(slot)", slot=slot)
        else:
            written_type, name, default = parameter.written.children
            like = translator.zero_of(written_type)
            value = default and translator.initialiser(default, parameter.type)
            slot = translator.declare_slot(name, parameter.type)
            if value is not None:
                code += statements("if slot is None: slot = value", slot=slot, value=value)
            if isinstance(parameter.type, Array):
                code += translator.lines("slot = run.copy(slot, like)", slot=slot, like=like)
        translator.constants.add(slot)
    return translator.compile(code)


class _CompositeTranslator(CodeTranslator):
    def __init__(self, declarations: Declarations, head: Head, shape: str) -> None:
        super().__init__(declarations.source, declarations.places)
        self._declarations = declarations
        self._head = head
        self.shape = shape

    def do_add(self, node: Node) -> list[ast.stmt]:
        annotations, written_role, child = node.children
        role = self._allowed(written_role.children[0], written_role)
        site = Site(role, None, self.span(child), _annotations_of(self.source, annotations))
        if child.data == "named":
            site, arguments = self._named(site, child)
        else:
            site, arguments = self._anonymous(site, child)
        return self._call("attach", self.module.refer(site), *arguments)

    def do_duplicate(self, node: Node) -> list[ast.stmt]:
        return self._junction(self._allowed("split", node), node, ast.Constant(None))

    def do_roundrobin(self, node: Node) -> list[ast.stmt]:
        junction, listed = node.children
        weights = [self.translate_as(each, INT).code for each in listed.children] if listed else []
        role = self._allowed(junction.children[0], node)
        return self._junction(role, node, ast.List(weights, ast.Load()))

    def do_enqueue(self, node: Node) -> list[ast.stmt]:
        self._allowed("enqueue", node)
        value = self.translate(node.children[0])
        if not isinstance(value.type, Scalar) or value.type.python not in (int, float, bool):
            raise self.span(node.children[0]).error(f"an item cannot be of type {value.type}")
        return self._call("enqueue", value.code, self.module.refer(self.span(node.children[0])))

    def _junction(self, role: str, node: Node, weights: ast.expr) -> list[ast.stmt]:
        return self._call("meet", ast.Constant(role), weights, self.module.refer(self.span(node)))

    def _call(self, method: str, *arguments: ast.expr) -> list[ast.stmt]:
        return [ast.Expr(ast.Call(ast.Attribute(self.run, method, ast.Load()), [*arguments], []))]

    def _allowed(self, role: str, node: Node) -> str:
        if role not in _ALLOWED[self.shape]:
            raise self.span(node).error(f"a {self.shape} has no {role}")
        return str(role)

    def _named(self, site: Site, child: Node) -> tuple[Site, Sequence[ast.expr]]:
        name, item, listed = child.children
        given = listed.children if listed else []
        heads = self._declarations.heads
        site = replace(site, span=self.span(name))
        if name == "Identity" and (item or name not in heads):
            if item is None or given or scalar_of(item) == VOID:
                raise site.span.error("write Identity<float>, Identity<int> or Identity<boolean>")
            return replace(site, item=scalar_of(item)), []
        if name in ("FileReader", "FileWriter") and name not in heads:
            raise site.span.error("a program names no files; bind them with --input and --output")
        if name not in heads:
            raise site.span.error(f"there is no stream {str(name)!r}{suggestion(name, heads)}")
        wanted = heads[name].parameters
        are_optional = all(each.has_default for each in wanted[len(given) :])
        if item or len(given) > len(wanted) or not are_optional:
            takes = ", ".join(f"{each.type} {each.name}" for each in wanted)
            raise self.span(child).error(f"{name} takes ({takes})")
        if name != self._head.name:
            self._declarations.added.add(str(name))
        pairs = zip(given, wanted, strict=False)
        return replace(site, stream=str(name)), [self.initialiser(a, p.type) for a, p in pairs]

    def _anonymous(self, site: Site, child: Node) -> tuple[Site, Sequence[ast.expr]]:
        signature, *definition = child.children
        words = dict.fromkeys(map(str, child.scan_values(lambda each: isinstance(each, Token))))
        taken = {word: self.variables[word] for word in words if word in self.variables}
        parameters = tuple(Parameter(name, each.type) for name, each in taken.items())
        is_filter = child.data == "anonymous_filter"
        name = "filter" if is_filter else str(definition[0].children[0])
        span = self.span(signature or definition[0])
        head = Head(name, span, signature and _types_of(signature), parameters)
        declarations = self._declarations
        compile_it = declarations.compile_filter if is_filter else declarations.compile_composite
        site = replace(site, stream=compile_it(head, *definition), span=span)
        return site, [each.code for each in taken.values()]
