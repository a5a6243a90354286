//! What a node is in the source: the contract between `syntax` and `check`.
//!
//! Each variant lists its operands, and says what the node's name holds. Graph files store
//! the names that tools print, so those never change.

/// The construct that a node was written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum Kind {
    /// A literal. A parsed one has its `Literal` until `check` gives it a type and a value.
    Lit,
    /// A `name` or `Name` used as a value; a qualified one reads `geo.Origin`.
    Ref,
    /// `[expression]`.
    Paren,
    /// `[operand]`; the name is the operator.
    Un,
    /// `[left, right]`; the name is the operator, `&&`, `||`, `..` and `..=` included.
    Bin,
    /// `[Ty, operand]`.
    Cast,
    /// `[operand]`.
    Rt,
    /// `[argument..]`: a call of the `name` or `Name` in its name.
    Call,
    /// `[callee, argument..]`: a call of any other expression.
    CallV,
    /// `[receiver, argument..]`; the name is the method.
    MCall,
    /// `[value]`: the argument for the parameter in its name.
    Named,
    /// `[override]`: the argument `using = ..`. An override is a `Ref` (a function), a `Call` named
    /// `Reverse` of an override, or a `Ty` (a behavior at some types).
    Using,
    /// `[record]`; the name is the field.
    Field,
    /// `[collection, index]`.
    Index,
    /// `[list, from, to]`; the name is `..` or `..=`. A bound that was left out is an `Omitted`.
    Slice,
    /// A missing bound of a slice.
    Omitted,
    /// `[element..]`.
    List,
    /// `[Entry..]`.
    Map,
    /// `[key, value]`.
    Entry,
    /// `[element..]`.
    Set,
    /// `{}`.
    EmptyB,
    /// `[FInit..]`: a literal of the record in its name.
    Struct,
    /// `[value]` for the field in its name.
    FInit,
    /// `[Lit or FPart..]`.
    FStr,
    /// `[value]`: a hole; the name, if any, is the raw format spec.
    FPart,
    /// `[condition, then, else]`.
    Tern,
    /// `[condition, BExpr]` or `[condition, BExpr, BExpr or IfX]`.
    IfX,
    /// `[Bind or RBind.., result]`: a value block.
    BExpr,
    /// `[subject, Arm..]`.
    Match,
    /// `[Pat, body]`.
    Arm,
    /// `[operand]`: postfix `?`.
    Try,
    /// `[operand, BExpr]`.
    OrElse,
    /// `[LParam.., BExpr]`.
    Lambda,
    /// A lambda's parameter, or with `[Ty]` the variable of a `for`.
    LParam,
    /// `[Caps, Block]`.
    Spawn,
    /// `[Ty or Lit..]`: the type in its name, with its arguments. A closure type is named `closure`,
    /// and has `[result, parameter..]`.
    Ty,
    /// A bare name: a variable of a pattern (or `_`), a type parameter, an imported name.
    Name,

    /// `[statement..]`.
    Block,
    /// `[Ty, value]`; the name is the variable. `@residual` sets `Flags::RESIDUAL`.
    Bind,
    /// `[Ty, constraint, value]`, otherwise like `Bind`.
    RBind,
    /// `[value]`: `_ = value;`.
    Discard,
    /// `[value]`.
    EStmt,
    /// `[]` or `[value]`.
    Ret,
    /// `[condition or LetPat, then]` or `[condition or LetPat, then, else]`.
    If,
    /// `[Name..]`: the variant in its name, or `_`.
    Pat,
    /// `[Pat, subject]`, as a statement or a condition.
    LetPat,
    /// `[Name.., record]`; the name is the record's type.
    Destr,
    /// `[condition or LetPat, body]`.
    While,
    /// `[LParam, iterable, body]`.
    For,
    /// `[Bind.., body]`.
    With,
    /// `break;`.
    Brk,
    /// `continue;`.
    Cont,

    /// `[Import or declaration..]`: one file. Also the residual root, over functions.
    Unit,
    /// `[Name.., Annotation?]`, or `[Alias, Annotation?]`; the name is the path. The driver makes the
    /// imported `Unit` its def. `Flags::SELECTIVE` marks a list of names, even an empty one.
    Import,
    /// The name after `as`.
    Alias,
    /// `[Ty, Param.., Block]`. Its annotations are in `Graph::annotations`, and `pub` sets `Flags::PUBLIC`,
    /// as for every declaration.
    Fn,
    /// `[Ty]` or `[Ty, default]`.
    Param,
    /// The annotation in its name: `requires` has `[Caps]`, `needs` has `[Ty..]`, `fold` has none, and
    /// a well-formed `reduce` has `[Named]`: `steps`, of a `Lit` or the `Ref` `unbounded`.
    Annotation,
    /// `[Cap..]`.
    Caps,
    /// `[]` or `[Name]`: the family in its name, and its mode.
    Cap,
    /// `[Name.., SField..]`: type parameters, then fields.
    #[strum(serialize = "struct_t")]
    RecordType,
    /// `[Ty]`.
    SField,
    /// `[Name.., Variant..]`.
    #[strum(serialize = "sum_t")]
    SumType,
    /// `[Ty..]`.
    Variant,
    /// `[Name.., Ty]`; `check` reads it as a sum of one variant if the `Ty` names no type.
    #[strum(serialize = "alias_t")]
    AliasType,
    /// `[Name.., Ty, constraint]`, in either spelling.
    #[strum(serialize = "ctype_t")]
    ConstraintType,
    /// `[Caps, declaration..]`.
    Sandbox,
    /// `[Block]`; the name is the title.
    Test,
    /// `[Ty, Ref]` or `[Ty, FInit of a Ref..]`: an instance; the `Ty` is the behavior at its types.
    #[strum(serialize = "behavior")]
    Instance,
    /// `[Name.., Proto..]`: a behavior's declaration.
    BDecl,
    /// `[Ty, Param..]`: a verb.
    Proto,
    /// A variable that a closure copies, added by `check`.
    Capture,
    /// Text that does not parse, in the place of an expression or a declaration.
    Error,
}

impl Kind {
    /// The name that tools print.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
