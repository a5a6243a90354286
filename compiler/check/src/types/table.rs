//! The algebra of types: taking them apart, filling holes, binding and substituting parameters.
//!
//! Every type is a head applied to arguments, widths and capacities included. Three kinds of leaf
//! never reach code that runs: a parameter `T`, the hole `_`, and `NONE`, which follows an error. A hole
//! with an argument, `_(T)`, stands for an `Option` or a `Result` of that payload.

use super::former::Former;
use super::number::{Class, MAX_INT_BITS, Number};
use resid_graph::{IntType, NodeId, Simple, Type, TypeId};

/// Type parameters, each with what it stands for.
pub(crate) type Bindings = Vec<(TypeId, TypeId)>;

/// What is known of a type without walking it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Traits {
    pub has_hole: bool,
    pub has_parameter: bool,
    /// A part of it is no type at all, as `Int(7)` and `Int(Str)` are. Substitution can make one.
    pub has_misfit: bool,
    /// The number of its parts when written out.
    pub size: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Head {
    Former(Former),
    Named(String, Option<NodeId>),
}

pub(crate) struct Types {
    /// The graph's table, to which only `intern` and `simple` may add.
    pub table: resid_graph::Types,
    /// By `TypeId`.
    traits: Vec<Traits>,
    /// The unknown part of a type, written `_`. As an expected type it expects nothing.
    pub hole: TypeId,
}

impl std::ops::Index<TypeId> for Types {
    type Output = Type;

    fn index(&self, ty: TypeId) -> &Type {
        &self.table[ty]
    }
}

impl Types {
    pub fn new(table: resid_graph::Types) -> Self {
        let mut types = Self {
            table,
            traits: Vec::new(),
            hole: TypeId::NONE,
        };
        types.hole = types.parameter("_");
        types
    }

    pub fn text(&self, ty: TypeId) -> String {
        self.table.text(ty)
    }

    pub fn integer(&self, ty: TypeId) -> Option<IntType> {
        self.table.integer(ty)
    }

    pub fn intern(&mut self, ty: Type) -> TypeId {
        let id = self.table.intern(ty);
        self.catch_up();
        id
    }

    /// A type in a builtin's signature.
    pub fn simple(&mut self, simple: Simple) -> TypeId {
        let id = self.table.simple(simple);
        self.catch_up();
        id
    }

    fn catch_up(&mut self) {
        while self.traits.len() < self.table.ids().len() {
            let traits = self.find_traits(TypeId::new(self.traits.len()));
            self.traits.push(traits);
        }
    }

    fn find_traits(&self, id: TypeId) -> Traits {
        let mut traits = Traits {
            has_hole: false,
            has_parameter: false,
            has_misfit: false,
            size: 1,
        };
        let ty = &self.table[id];
        if let Type::Open { name, args } = ty {
            traits.has_hole = name == "_";
            traits.has_parameter = name != "_" && args.is_empty();
        }
        for part in ty.arguments().into_iter().map(|part| self.traits(part)) {
            traits.has_hole |= part.has_hole;
            traits.has_parameter |= part.has_parameter;
            traits.has_misfit |= part.has_misfit;
            traits.size = traits.size.saturating_add(part.size);
        }
        traits.has_misfit |= match (ty, self.former(id).and_then(Class::of)) {
            (Type::Open { .. }, _) => !traits.has_hole && !traits.has_parameter,
            (
                &(Type::Int(IntType { bits, .. }) | Type::Float(bits) | Type::Dec(bits)),
                Some(class),
            ) => !class.has_width(bits),
            _ => false,
        };
        traits
    }

    pub fn traits(&self, ty: TypeId) -> Traits {
        self.traits[ty.index()]
    }

    pub fn has_hole(&self, ty: TypeId) -> bool {
        self.traits(ty).has_hole
    }

    /// Whether it is a bare type parameter.
    pub fn is_parameter(&self, ty: TypeId) -> bool {
        self.traits(ty).has_parameter && self.traits(ty).size == 1
    }

    pub fn parameter(&mut self, name: &str) -> TypeId {
        self.intern(Type::Open {
            name: name.to_owned(),
            args: Vec::new(),
        })
    }

    /// The built-in constructor that made a type.
    pub fn former(&self, ty: TypeId) -> Option<Former> {
        Some(match &self[ty] {
            Type::Int(IntType { signed: true, .. }) => Former::Int,
            Type::Int(_) => Former::UInt,
            Type::Float(_) => Former::Float,
            Type::Dec(_) => Former::Dec,
            Type::Str(_) => Former::Str,
            Type::Bytes(_) => Former::Bytes,
            Type::StrBuf(_) => Former::StrBuf,
            Type::BytesBuf(_) => Former::BytesBuf,
            Type::List(..) => Former::List,
            Type::ListBuf(..) => Former::ListBuf,
            Type::Map(..) => Former::Map,
            Type::Set(_) => Former::Set,
            Type::Closure { .. } => Former::Closure,
            Type::Open { name, .. } => return name.parse().ok(),
            _ => return None,
        })
    }

    /// The arguments of a type; a width or a capacity comes last.
    pub fn arguments(&mut self, ty: TypeId) -> Vec<TypeId> {
        let (mut args, count) = match self[ty] {
            Type::Int(IntType { bits, .. }) | Type::Float(bits) | Type::Dec(bits) => {
                (vec![], Some(bits))
            }
            Type::Str(count) | Type::Bytes(count) | Type::StrBuf(count) | Type::BytesBuf(count) => {
                (vec![], count)
            }
            Type::List(element, count) | Type::ListBuf(element, count) => (vec![element], count),
            Type::Map(key, value) => (vec![key, value], None),
            Type::Set(element) => (vec![element], None),
            Type::Closure { ref params, result } => ([&[result], &params[..]].concat(), None),
            Type::Named { ref args, .. } | Type::Open { ref args, .. } => (args.clone(), None),
            _ => (vec![], None),
        };
        args.extend(count.map(|count| self.intern(Type::Count(count))));
        args
    }

    /// The type that a built-in constructor makes of these arguments.
    pub fn form(&mut self, former: Former, args: &[TypeId]) -> TypeId {
        if args.contains(&TypeId::NONE) {
            return TypeId::NONE;
        }
        let count = args.last().and_then(|&last| self.count(last));
        let has_capacity = |plain_arity| args.len() == plain_arity || count.is_some();
        let ty = match (former, count) {
            (Former::Int | Former::UInt, Some(bits)) => Type::Int(IntType {
                signed: former == Former::Int,
                bits,
            }),
            (Former::Float, Some(bits)) => Type::Float(bits),
            (Former::Dec, Some(digits)) => Type::Dec(digits),
            (Former::Str, _) if has_capacity(0) => Type::Str(count),
            (Former::Bytes, _) if has_capacity(0) => Type::Bytes(count),
            (Former::StrBuf, _) if has_capacity(0) => Type::StrBuf(count),
            (Former::BytesBuf, _) if has_capacity(0) => Type::BytesBuf(count),
            (Former::List, _) if has_capacity(1) => Type::List(args[0], count),
            (Former::ListBuf, _) if has_capacity(1) => Type::ListBuf(args[0], count),
            (Former::Map, _) => Type::Map(args[0], args[1]),
            (Former::Set, _) => Type::Set(args[0]),
            (Former::Closure, _) => Type::Closure {
                result: args[0],
                params: args[1..].to_vec(),
            },
            _ => Type::Open {
                name: <&str>::from(former).to_owned(),
                args: args.to_vec(),
            },
        };
        self.intern(ty)
    }

    /// A record or a sum at these arguments.
    pub fn named(&mut self, name: &str, declaration: Option<NodeId>, args: &[TypeId]) -> TypeId {
        if args.contains(&TypeId::NONE) {
            return TypeId::NONE;
        }
        self.intern(Type::Named {
            name: name.to_owned(),
            declaration,
            args: args.to_vec(),
        })
    }

    /// The number that a width or a capacity is, unless it is open.
    pub fn count(&self, ty: TypeId) -> Option<u32> {
        match self[ty] {
            Type::Count(count) => Some(count),
            _ => None,
        }
    }

    /// The capacity of a fixed-capacity type: a count, or a parameter that stands for one.
    pub fn capacity(&mut self, ty: TypeId) -> Option<TypeId> {
        let position = match self.former(ty)? {
            Former::Str | Former::Bytes | Former::StrBuf | Former::BytesBuf => 0,
            Former::List | Former::ListBuf => 1,
            _ => return None,
        };
        self.arguments(ty).get(position).copied()
    }

    /// Whether it is `Str` or `Str(N)`.
    pub fn is_text(&self, ty: TypeId) -> bool {
        self.former(ty) == Some(Former::Str)
    }

    pub fn is_builder(&self, ty: TypeId) -> bool {
        matches!(
            self.former(ty),
            Some(Former::StrBuf | Former::BytesBuf | Former::ListBuf)
        )
    }

    pub fn is_scalar(&self, ty: TypeId) -> bool {
        self.number(ty).is_some() || ty == TypeId::BOOL || self.is_text(ty)
    }

    pub fn is_callable(&self, ty: TypeId) -> bool {
        ty == TypeId::NONE || self.former(ty) == Some(Former::Closure)
    }

    pub fn option(&mut self, payload: TypeId) -> TypeId {
        self.named("Option", None, &[payload])
    }

    pub fn result(&mut self, payload: TypeId, error: TypeId) -> TypeId {
        self.named("Result", None, &[payload, error])
    }

    /// The payload of an `Option` or a `Result`, and the error type of the latter.
    pub fn outcome(&self, ty: TypeId) -> Option<(TypeId, Option<TypeId>)> {
        match &self[ty] {
            Type::Named {
                declaration: None,
                args,
                ..
            } => Some((*args.first()?, args.get(1).copied())),
            _ => None,
        }
    }

    /// The inverse of `outcome`.
    pub fn outcome_type(&mut self, payload: TypeId, error: Option<TypeId>) -> TypeId {
        match error {
            Some(error) => self.result(payload, error),
            None => self.option(payload),
        }
    }

    /// What is expected of the subject of `?` or `else`, if this is expected of the whole.
    pub fn any_outcome(&mut self, payload: TypeId) -> TypeId {
        if [self.hole, TypeId::NONE, TypeId::VOID].contains(&payload) {
            return self.hole;
        }
        self.intern(Type::Open {
            name: "_".to_owned(),
            args: vec![payload],
        })
    }

    /// The inverse of `any_outcome`.
    fn awaited_payload(&self, ty: TypeId) -> Option<TypeId> {
        match &self[ty] {
            Type::Open { name, args } if name == "_" => args.first().copied(),
            _ => None,
        }
    }

    /// `ty` as the kind of outcome that `other` is, if it may be either.
    fn shaped_like(&mut self, ty: TypeId, other: TypeId) -> TypeId {
        match self.awaited_payload(ty).zip(self.outcome(other)) {
            Some((payload, (_, error))) => self.outcome_type(payload, error.and(Some(self.hole))),
            None => ty,
        }
    }

    /// The type of running a region that gives this payload.
    pub fn region_result(&mut self, payload: TypeId) -> TypeId {
        let error = self.named("RegionError", None, &[]);
        self.result(payload, error)
    }

    pub fn declaration_of(&self, ty: TypeId) -> Option<NodeId> {
        match self[ty] {
            Type::Named { declaration, .. } => declaration,
            _ => None,
        }
    }

    pub fn number(&self, ty: TypeId) -> Option<Number> {
        let class = Class::of(self.former(ty).filter(|_| !self.has_hole(ty))?)?;
        let width = match self[ty] {
            Type::Int(IntType { bits, .. }) | Type::Float(bits) | Type::Dec(bits) => Some(bits),
            _ => None,
        };
        Some(Number { class, width })
    }

    pub fn class(&self, ty: TypeId) -> Option<Class> {
        Some(self.number(ty)?.class)
    }

    pub fn is_integer(&self, ty: TypeId) -> bool {
        self.class(ty).is_some_and(Class::is_integer)
    }

    pub fn number_type(&mut self, class: Class, width: u32) -> TypeId {
        self.intern(match class {
            Class::Signed | Class::Unsigned => Type::Int(IntType {
                signed: class == Class::Signed,
                bits: width,
            }),
            Class::Float => Type::Float(width),
            Class::Dec => Type::Dec(width),
        })
    }

    /// The narrowest signed type, `Int` or wider, that has so many bits.
    pub fn signed_type_of_at_least(&mut self, bits: u64) -> TypeId {
        let bits = bits.clamp(64, MAX_INT_BITS.into()) as u32;
        let width = if bits <= 512 {
            bits.next_power_of_two()
        } else {
            bits.next_multiple_of(64)
        };
        self.number_type(Class::Signed, width)
    }

    /// Whether a value converts to another number type without a cast.
    pub fn widens(&self, from: TypeId, to: TypeId) -> bool {
        let (Some(from), Some(to)) = (self.number(from), self.number(to)) else {
            return false;
        };
        let widths = from.width.zip(to.width);
        match (from.class, to.class) {
            (Class::Dec, Class::Dec) => true,
            (Class::Unsigned, Class::Signed) => widths.is_none_or(|(from, to)| from < to),
            (from, to) => from == to && widths.is_none_or(|(from, to)| from <= to),
        }
    }

    /// The type at which an operator works on two numbers, unless they do not mix.
    pub fn common_number(&self, a: TypeId, b: TypeId) -> Option<TypeId> {
        let (left, right) = (self.number(a)?, self.number(b)?);
        match (left.class, right.class) {
            (Class::Float, other) if other.is_integer() => Some(a),
            (other, Class::Float) if other.is_integer() => Some(b),
            _ if left.class != right.class => None,
            _ => Some(if left.width >= right.width { a } else { b }),
        }
    }

    fn head(&self, ty: TypeId) -> Option<Head> {
        match &self[ty] {
            Type::Named {
                name, declaration, ..
            } => Some(Head::Named(name.clone(), *declaration)),
            _ => self.former(ty).map(Head::Former),
        }
    }

    /// The same head over other arguments.
    fn rebuild(&mut self, ty: TypeId, args: &[TypeId]) -> TypeId {
        match self.head(ty) {
            Some(Head::Former(former)) => self.form(former, args),
            Some(Head::Named(name, declaration)) => self.named(&name, declaration, args),
            None => ty,
        }
    }

    /// The arguments of two types side by side, if they have one head.
    fn paired_arguments(&mut self, a: TypeId, b: TypeId) -> Option<Vec<(TypeId, TypeId)>> {
        if Some(self.head(a)?) != self.head(b) {
            return None;
        }
        let (left, right) = (self.arguments(a), self.arguments(b));
        (left.len() == right.len()).then(|| left.into_iter().zip(right).collect())
    }

    /// The type that both describe, each filling the other's holes.
    pub fn merge(&mut self, a: TypeId, b: TypeId) -> Option<TypeId> {
        if a == b || b == self.hole || a == TypeId::NONE {
            return Some(a);
        } else if a == self.hole || b == TypeId::NONE {
            return Some(b);
        } else if !self.has_hole(a) && !self.has_hole(b) {
            return None;
        }
        let (a, b) = (self.shaped_like(a, b), self.shaped_like(b, a));
        let pairs = self.paired_arguments(a, b)?.into_iter();
        let args: Vec<_> = pairs
            .map(|(a, b)| self.merge(a, b))
            .collect::<Option<_>>()?;
        Some(self.rebuild(a, &args))
    }

    /// The type with its holes filled from a hint, if the hint fits it.
    pub fn filled(&mut self, ty: TypeId, hint: TypeId) -> TypeId {
        let merged = self.merge(ty, hint);
        merged
            .filter(|&merged| merged != TypeId::NONE)
            .unwrap_or(ty)
    }

    /// Learns what the parameters in `pattern` stand for. What is already known is kept.
    pub fn bind(&mut self, pattern: TypeId, actual: TypeId, bindings: &mut Bindings) {
        let actual = self.shaped_like(actual, pattern);
        let says_nothing = actual == self.hole || self.awaited_payload(actual).is_some();
        if !self.traits(pattern).has_parameter || says_nothing {
            return;
        }
        if !self.is_parameter(pattern) {
            for (pattern, actual) in self.paired_arguments(pattern, actual).unwrap_or_default() {
                self.bind(pattern, actual, bindings);
            }
        } else if let Some((_, known)) = bindings
            .iter_mut()
            .find(|(parameter, _)| *parameter == pattern)
        {
            *known = self.merge(*known, actual).unwrap_or(*known);
        } else {
            bindings.push((pattern, actual));
        }
    }

    /// The bindings under which the patterns are these types, if there are any.
    pub fn matching(&mut self, patterns: &[TypeId], actual: &[TypeId]) -> Option<Bindings> {
        let mut bindings = Bindings::default();
        for (&pattern, &actual) in patterns.iter().zip(actual) {
            self.bind(pattern, actual, &mut bindings);
        }
        let fits = patterns.iter().zip(actual).all(|(&pattern, &actual)| {
            let wanted = self.substitute(pattern, &bindings);
            self.merge(wanted, actual).is_some()
        });
        (fits && patterns.len() == actual.len()).then_some(bindings)
    }

    /// The type with its parameters replaced; those without a binding become holes.
    pub fn substitute(&mut self, ty: TypeId, bindings: &Bindings) -> TypeId {
        if !self.traits(ty).has_parameter {
            return ty;
        }
        if self.is_parameter(ty) {
            let found = bindings.iter().find(|(parameter, _)| *parameter == ty);
            return found.map_or(self.hole, |&(_, actual)| actual);
        }
        let args: Vec<_> = self
            .arguments(ty)
            .into_iter()
            .map(|arg| self.substitute(arg, bindings))
            .collect();
        self.rebuild(ty, &args)
    }

    /// The type with `Int` in each hole. No value of a hole's type exists, so any type would do.
    pub fn without_holes(&mut self, ty: TypeId) -> TypeId {
        if ty == self.hole {
            return TypeId::INT;
        } else if !self.has_hole(ty) {
            return ty;
        } else if let Some(payload) = self.awaited_payload(ty) {
            let payload = self.without_holes(payload);
            return self.option(payload);
        }
        let args: Vec<_> = self
            .arguments(ty)
            .into_iter()
            .map(|arg| self.without_holes(arg))
            .collect();
        self.rebuild(ty, &args)
    }

    /// The arguments of `ty` if `former` made it, and else `arity` holes; after an error, errors.
    pub fn expected_arguments(&mut self, ty: TypeId, former: Former, arity: usize) -> Vec<TypeId> {
        if self.former(ty) == Some(former) {
            return self.arguments(ty);
        }
        vec![if ty == TypeId::NONE { ty } else { self.hole }; arity]
    }
}
