"""The small changes that scripts/mutate makes to a module. Texts and asserts are left alone."""

import ast
import copy
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

_OPERATORS: dict[type, list[type]] = {
    ast.Lt: [ast.LtE, ast.GtE],
    ast.LtE: [ast.Lt, ast.Gt],
    ast.Gt: [ast.GtE, ast.LtE],
    ast.GtE: [ast.Gt, ast.Lt],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.Is: [ast.IsNot],
    ast.IsNot: [ast.Is],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div],
    ast.Div: [ast.Mult],
    ast.Pow: [ast.Mult],
    ast.Mod: [ast.FloorDiv],
}
_OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}


class Mutant(NamedTuple):
    name: str  # without a line number, so that it outlives edits elsewhere
    path: Path
    owner: str  # the function, method or constant
    lines: set[int]  # a test that reaches none of these cannot notice
    top: ast.stmt
    old: ast.AST
    new: ast.AST

    def statement(self) -> Any:
        """The module's statement that holds the change, with the change made."""
        return ast.fix_missing_locations(copy.deepcopy(self.top, {id(self.old): self.new}))


def mutants_of(path: Path, label: str) -> Iterator[Mutant]:
    module, seen = ast.parse(path.read_text()), Counter[str]()
    for top in module.body:
        for owner, statements in _owners(top):
            for statement, parent, old in (
                found for each in statements for found in _nodes(each, each, each)
            ):
                lines = _reached_through(module, statement, statement is top)
                for new in _changes(old):
                    seen[name := f"{label} {owner}: {_describe(parent, old, new)}"] += 1
                    name += f" ({seen[name]})" if seen[name] > 1 else ""
                    yield Mutant(name, path, owner, lines, top, old, new)


def _owners(top: ast.stmt) -> Iterator[tuple[str, list[ast.stmt]]]:
    match top:
        case ast.ClassDef(name=name, body=body):
            yield from (
                (f"{name}.{each.name}", each.body) for each in body if isinstance(each, ast.FunctionDef)
            )
        case ast.FunctionDef(name=name, body=body):
            yield name, body
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            yield ",".join(node.id for node in ast.walk(target) if isinstance(node, ast.Name)), [top]


def _reached_through(module: ast.Module, statement: Any, is_constant: bool) -> set[int]:
    if is_constant:  # it may be used through another, or from another module
        return set(range(module.body[-1].end_lineno or 0, 0, -1))
    last = statement.body[0].lineno - 1 if hasattr(statement, "body") else statement.end_lineno
    return set(range(statement.lineno, last + 1))


def _nodes(node: Any, parent: Any, statement: Any) -> Iterator[tuple[Any, Any, Any]]:
    if isinstance(node, ast.JoinedStr | ast.Assert) or (
        isinstance(node, ast.keyword) and node.arg == "strict"
    ):
        return
    statement = node if isinstance(node, ast.stmt) else statement
    yield statement, parent, node
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field != "annotation":
                child.is_condition = field in ("test", "guard", "ifs")  # type: ignore[attr-defined]
                yield from _nodes(child, node, statement)


def _changes(node: Any) -> Iterator[Any]:
    if getattr(node, "is_condition", False):
        for value in (True, False):
            # A condition that names something must still do so.
            names = any(isinstance(part, ast.NamedExpr) for part in ast.walk(node))
            either = ast.BoolOp(ast.Or() if value else ast.And(), [node, ast.Constant(value)])
            yield either if names else ast.Constant(value)
    match node:
        case ast.Compare(ops=ops):
            for at, op in enumerate(ops):
                yield from (
                    _with(node, ops=[*ops[:at], new(), *ops[at + 1 :]]) for new in _OPERATORS[type(op)]
                )
        case ast.BinOp(op=op) | ast.AugAssign(op=op):
            yield from (_with(node, op=new()) for new in _OPERATORS.get(type(op), ()))
        case ast.BoolOp(values=values):
            for at in range(len(values)):
                rest = [*values[:at], *values[at + 1 :]]
                yield _with(node, values=rest) if rest[1:] else rest[0]
        case ast.UnaryOp(operand=operand) | ast.Call(func=ast.Name(id="abs"), args=[operand]):
            yield operand
        case ast.Call(func=ast.Name(id=name)) if name in _OPPOSITES:
            yield _with(node, func=ast.Name(_OPPOSITES[name], ast.Load()))
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield ast.Constant(value + 1)
        case ast.Constant(value=float(value)):
            yield ast.Constant(value * 2 or 1.0)
        case ast.Return(value=value) if value and ast.unparse(value) not in ("None", "False", "''"):
            yield ast.Return(ast.Constant(None))
        case ast.Assign(targets=[ast.Tuple(elts=targets) as whole]):
            for at, target in enumerate(targets):
                if not isinstance(target, ast.Name):
                    kept = [*targets[:at], ast.Name("_", ast.Store()), *targets[at + 1 :]]
                    yield _with(node, targets=[_with(whole, elts=kept)])
    match node:
        case (
            ast.Expr(value=ast.Call())
            | ast.Assign(targets=[ast.Attribute() | ast.Subscript(), *_])
            | ast.AnnAssign(target=ast.Attribute())
            | ast.AugAssign()
            | ast.Delete()
            | ast.Continue()
        ):
            yield ast.Pass()


def _with(node: Any, **fields: Any) -> Any:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _describe(parent: Any, old: Any, new: Any) -> str:
    def text(node: Any) -> str:
        return ast.unparse(ast.fix_missing_locations(node)).splitlines()[0]

    place = f", in {text(parent)[:60].strip()}" if isinstance(old, ast.Constant) else ""
    return f"{text(old)} => {text(new)}{place}"
