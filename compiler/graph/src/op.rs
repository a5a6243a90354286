//! What a node does when it runs: the contract between `check` and `eval`, `reduce` and `lower`.
//!
//! Each variant lists its inputs. Unless it says otherwise, they are evaluated once each, from left
//! to right. Invariants: inputs form a tree under each function (only constants without inputs are
//! shared), every type in it is concrete, and every input has exactly the type that its user needs.
//! A *variable* is a node whose op is `Bind`, `Param`, `Capture`, `Binder` or `FieldBinder`. One
//! without a name, or named `_`, is hidden from debuggers.

use crate::Builtin;

/// The variant that `?` and `else` treat as success: `Some` and `Ok`.
pub const SUCCESS_VARIANT: u32 = 1;
/// `None` and `Err`.
pub const FAILURE_VARIANT: u32 = 0;

/// The meaning of a node. Graph files store these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    /// Never runs: a type, a declaration, a generic original, or a node that failed checking.
    None,

    /// `[Param.., body]`. The node's type is the result type. The body is a `Block` that leaves by
    /// `Return` (or by its end, if the result is `Void`), or an expression that gives the result.
    Function,
    /// `[Capture.., Param.., body]`: the code of a lambda or a `spawn`, otherwise like `Function`.
    ClosureCode,
    /// A parameter. If it has a value, that value is baked in and callers do not pass it.
    Param,
    /// A variable copied into a closure; its def is the outer variable. If it has a value, closures
    /// do not store it at run time.
    Capture,

    /// The node's value. Its inputs, which only reduction adds, have no effect: they hold the stops
    /// and folded calls that it absorbed, which a debug build passes in order and release skips.
    Const,
    /// A `Const` that replaced a run of user code, and has an anchor after its inputs. The node that
    /// it derives from is a `Call`, `CallClosure`, `Sort` or `Format` whose inputs all have values.
    FoldedCall,
    /// Reads the variable that is its def, which belongs to the same function.
    Local,
    /// `[value]`: that value. Its type may differ from the input's if both are stored alike, as
    /// `Str`, `Str(8)`, `StrBuf` and `Bytes` are, or `List(T)`, `List(T, 3)` and `ListBuf(T)`.
    Pass,
    /// `[value]`: that value, hidden from reduction.
    Runtime,
    /// `[operand]`.
    Unary(UnaryOp),
    /// `[left, right]`, both numbers, `Bool` or `Str`, and of one type except in a shift.
    Binary(BinaryOp),
    /// `[left, right]`; the right runs only if the left is true.
    And,
    /// `[left, right]`; the right runs only if the left is false.
    Or,
    /// `[number]` to the node's number type: checked towards integers, else rounded. Also `Str` to `Dec`.
    Convert,
    /// `[argument..]`, as the table of builtins describes them.
    Builtin(Builtin),
    /// `[argument..]`, one for each `Param` of the `Function` that is its def.
    Call,
    /// `[closure, argument..]`.
    CallClosure,
    /// `[value..]`, one for each `Capture` of the `ClosureCode` that is its def.
    MakeClosure,
    /// `[list]`, sorted by the `Function` that is its def, or without one by the built-in order.
    Sort { reverse: bool },
    /// `[closure]`: calls it without arguments, and gives `Ok(result)`, or `Err(RegionError)` if it aborts.
    Spawn,
    /// `[Str..]`, joined: an f-string.
    Join,
    /// `[value]` as the text of an f-string hole, with the program's `Show` instances at any depth.
    /// The node's name, if it has one, is a valid format spec.
    Format,
    /// `[element..]`.
    List,
    /// `[element..]`.
    Set,
    /// `[key, value, key, value..]`.
    Map,
    /// `[FieldInit..]`, in written order, one for each field.
    Record,
    /// `[value]`: that value, for the field with this index.
    FieldInit(u32),
    /// `[record]`: its field with this index.
    Field(u32),
    /// `[payload..]`: the variant with this index.
    Variant(u32),
    /// `[Option or Result]`: the payload of success. Failure leaves the function, with the same
    /// payload in the function's result type.
    Try,
    /// `[Option or Result, fallback]`; the fallback runs only on failure.
    OrElse,

    /// `[condition, then]` or `[condition, then, else]`: a statement, a value `if`, or `? :`.
    If,
    /// `[condition]` or `[condition, chosen]`: a choice made at compile time. The condition runs, its
    /// value is dropped, and then `chosen` gives the result.
    Select,
    /// `[subject, Pattern]`: whether it matches. Only ever the condition of an `If`, `While` or `Select`;
    /// its variables are in scope in the input that follows it there.
    Is,
    /// `[subject, Arm..]`. The last arm needs no test.
    Match,
    /// `[Pattern or Wildcard, body]`.
    Arm,
    /// `[Binder..]`, one for each payload of the variant with this index.
    Pattern(u32),
    /// The pattern `_`.
    Wildcard,
    /// A variable that a pattern or a loop binds.
    Binder,
    /// A variable bound to the field with this index.
    FieldBinder(u32),

    /// `[statement..]`. A statement is any node of type `Void`, or a `Bind`.
    Block,
    /// `[statement.., result]`.
    ValueBlock,
    /// `[value]`: a variable, in scope to the end of the enclosing block, whose type is the node's.
    Bind,
    /// `[value]`, dropped. The value may be a tail call, which then leaves the function.
    Discard,
    /// `[subject, Pattern]`: binds to the end of the enclosing block, or aborts on another variant.
    Unwrap,
    /// `[record, FieldBinder..]`: binds to the end of the enclosing block.
    Unpack,
    /// `[]` or `[value]`.
    Return,
    /// `[condition, body]`.
    While,
    /// `[start, end, Binder, body]`. The bounds have one integer type; each round's value is converted
    /// to the variable's type as by `Convert`.
    ForRange { inclusive: bool },
    /// `[list, Binder, body]`; the variable has the element type.
    ForEach,
    /// Leaves the innermost loop.
    Break,
    /// Ends the round of the innermost loop.
    Continue,
    /// `[Bind.., body]`: closes each bound `File` however the body is left. Holds no tail call.
    With,
    /// `[condition, message]`: aborts with the message unless the condition holds. Reduction reports
    /// a condition that is known to be false in a general body.
    Constraint,
    /// `[value]`, which is never evaluated: reduction reports it unless it is known.
    RequireKnown,
    /// `[value]`, dropped; reduction prints it.
    ComptimePrint,
}

/// A prefix operator. Negation of an integer wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString)]
#[repr(u8)]
pub enum UnaryOp {
    #[strum(serialize = "-")]
    Negate,
    #[strum(serialize = "!")]
    Not,
    #[strum(serialize = "~")]
    Complement,
}

/// An infix operator that evaluates both of its sides. `Add` also joins two `Str`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString)]
#[repr(u8)]
pub enum BinaryOp {
    #[strum(serialize = "+")]
    Add,
    #[strum(serialize = "-")]
    Subtract,
    #[strum(serialize = "*")]
    Multiply,
    #[strum(serialize = "/")]
    Divide,
    #[strum(serialize = "%")]
    Remainder,
    #[strum(serialize = "&")]
    BitAnd,
    #[strum(serialize = "|")]
    BitOr,
    #[strum(serialize = "^")]
    BitXor,
    #[strum(serialize = "<<")]
    ShiftLeft,
    #[strum(serialize = ">>")]
    ShiftRight,
    #[strum(serialize = "==")]
    Equal,
    #[strum(serialize = "!=")]
    NotEqual,
    #[strum(serialize = "<")]
    Less,
    #[strum(serialize = "<=")]
    LessOrEqual,
    #[strum(serialize = ">")]
    Greater,
    #[strum(serialize = ">=")]
    GreaterOrEqual,
}

impl Op {
    /// Whether the node declares a variable.
    pub fn is_variable(self) -> bool {
        matches!(
            self,
            Op::Bind | Op::Param | Op::Capture | Op::Binder | Op::FieldBinder(_)
        )
    }

    /// Whether the node is the root of a function's or a closure's code.
    pub fn is_function(self) -> bool {
        matches!(self, Op::Function | Op::ClosureCode)
    }

    /// Whether the node is a constant.
    pub fn is_constant(self) -> bool {
        matches!(self, Op::Const | Op::FoldedCall)
    }

    /// Whether the node stops again after each round.
    pub fn is_loop(self) -> bool {
        matches!(self, Op::While | Op::ForRange { .. } | Op::ForEach)
    }
}

impl BinaryOp {
    /// Whether the result is a `Bool`.
    pub fn is_comparison(self) -> bool {
        self as u8 >= BinaryOp::Equal as u8
    }

    /// The comparison of integers that holds when this one fails.
    pub fn negated(self) -> Self {
        match self {
            Self::Less => Self::GreaterOrEqual,
            Self::LessOrEqual => Self::Greater,
            Self::Greater => Self::LessOrEqual,
            Self::GreaterOrEqual => Self::Less,
            Self::Equal => Self::NotEqual,
            _ => Self::Equal,
        }
    }

    /// The same comparison with its sides swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            symmetric => symmetric,
        }
    }
}
