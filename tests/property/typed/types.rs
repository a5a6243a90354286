//! The types of one program: a few that all programs have, and some made at random from those.

use fastrand::Rng;

/// A position in `Types`.
pub type Ty = usize;

pub const INT: Ty = 0;
pub const BOOL: Ty = 1;
pub const STR: Ty = 2;
const BYTE: Ty = 3;
const TREE: Ty = 4;
const FOREST: Ty = 5;

/// Collections nest no deeper, so that printing a value stays cheap.
const DEEPEST_COLLECTION: usize = 3;

#[derive(Clone)]
pub enum Shape {
    Int,
    Bool,
    Str,
    Byte,
    List(Ty),
    Map(Ty, Ty),
    Set,
    Option(Ty),
    Record(Vec<(String, Ty)>),
    /// The first variant does not hold the sum itself.
    Sum(Vec<(String, Vec<Ty>)>),
    Closure(Ty, Ty),
}

impl Shape {
    /// The types of the values that can be taken out of one of this shape.
    pub fn parts(&self) -> Vec<Ty> {
        match self {
            Self::List(part) | Self::Map(_, part) | Self::Option(part) | Self::Closure(_, part) => {
                vec![*part]
            }
            Self::Record(fields) => fields.iter().map(|field| field.1).collect(),
            Self::Sum(variants) => variants.iter().flat_map(|it| it.1.clone()).collect(),
            _ => Vec::new(),
        }
    }
}

pub struct Types {
    all: Vec<(String, Shape)>,
    /// Those that the program works with.
    pub used: Vec<Ty>,
    pub declarations: String,
}

impl Types {
    pub fn new(rng: &mut Rng, seed: u64) -> Self {
        let tree = vec![("Leaf".into(), vec![INT]), ("Node".into(), vec![FOREST])];
        let common = [
            ("Int", Shape::Int),
            ("Bool", Shape::Bool),
            ("Str", Shape::Str),
            ("Byte", Shape::Byte),
            ("Tree", Shape::Sum(tree)),
            ("Forest", Shape::List(TREE)),
        ];
        let mut types = Self {
            all: common.map(|(name, shape)| (name.to_owned(), shape)).into(),
            used: match rng.u8(..6) {
                0 => vec![STR, TREE, FOREST],
                1 => vec![STR, rng.choice([BOOL, BYTE]).unwrap()],
                2 | 3 => vec![STR],
                _ => vec![INT],
            },
            declarations: String::new(),
        };
        for _ in 0..rng.usize(1..=4) {
            let name = format!("T{seed}x{}", types.all.len());
            let shape = types.any_shape(rng, &name);
            types.declare(name, shape);
        }
        types
    }

    pub fn name(&self, ty: Ty) -> String {
        self.all[ty].0.clone()
    }

    pub fn shape(&self, ty: Ty) -> Shape {
        self.all[ty].1.clone()
    }

    /// How many collections lie within each other in its printed form.
    pub fn depth(&self, ty: Ty) -> usize {
        let shape = self.shape(ty);
        if ty == TREE || matches!(shape, Shape::Closure(..)) {
            return 0;
        }
        let within = shape.parts().into_iter().map(|part| self.depth(part)).max();
        within.unwrap_or(0)
            + usize::from(matches!(
                shape,
                Shape::List(_) | Shape::Map(..) | Shape::Set
            ))
    }

    /// Mostly one that wraps the newest type, so that types nest.
    fn any_shape(&self, rng: &mut Rng, name: &str) -> Shape {
        let other = |rng: &mut Rng| {
            *rng.choice([&self.used[..], &[INT]].concat().iter())
                .unwrap()
        };
        let newest = *self.used.last().unwrap();
        let part = if rng.u8(..4) > 0 { newest } else { other(rng) };
        let is_first = newest <= FOREST;
        let first_choice = if self.depth(part) < DEEPEST_COLLECTION {
            0
        } else {
            8
        };
        match rng.u8(first_choice..if is_first { 9 } else { 16 }) {
            0..=3 => Shape::List(part),
            4..=6 => Shape::Map(if rng.bool() { INT } else { STR }, part),
            7 => Shape::Set,
            8..=11 => {
                let mut parts = vec![part];
                parts.extend((0..rng.usize(..4)).map(|_| other(rng)));
                rng.shuffle(&mut parts);
                let field = |(index, ty)| (format!("f{}x{index}", self.all.len()), ty);
                Shape::Record(parts.into_iter().enumerate().map(field).collect())
            }
            12 => Shape::Option(part),
            13 => Shape::Sum(vec![
                (format!("{name}a"), vec![part]),
                (format!("{name}b"), vec![other(rng), other(rng)]),
                (format!("{name}c"), Vec::new()),
            ]),
            _ => Shape::Closure(if rng.bool() { part } else { other(rng) }, part),
        }
    }

    fn declare(&mut self, name: String, shape: Shape) {
        let names = |parts: &[Ty]| Vec::from_iter(parts.iter().map(|&it| self.name(it))).join(", ");
        let text = match &shape {
            Shape::List(element) => format!("List({})", self.name(*element)),
            Shape::Map(key, value) => format!("Map({})", names(&[*key, *value])),
            Shape::Option(payload) => format!("Option({})", self.name(*payload)),
            Shape::Record(fields) => {
                let field = |(field, ty): &(String, Ty)| format!("{} {field}; ", self.name(*ty));
                format!("{{ {}}}", String::from_iter(fields.iter().map(field)))
            }
            Shape::Sum(variants) => {
                let variant = |(variant, payloads): &(String, Vec<Ty>)| match payloads[..] {
                    [] => variant.clone(),
                    _ => format!("{variant}({})", names(payloads)),
                };
                Vec::from_iter(variants.iter().map(variant)).join(" | ")
            }
            Shape::Closure(param, result) => {
                format!("{} closure({})", self.name(*result), self.name(*param))
            }
            _ => "Set(Int)".to_owned(),
        };
        self.declarations += &format!("type {name} = {text};\n");
        if let Shape::Closure(..) = shape {
            // A lambda needs an expected type.
            self.declarations += &format!("{name} as_{name}({name} f) {{ return f; }}\n");
        }
        self.used.push(self.all.len());
        self.all.push((name, shape));
    }
}

/// A variant with its payloads, if it has any.
pub fn applied(variant: &str, payloads: &[String]) -> String {
    match payloads {
        [] => variant.to_owned(),
        _ => format!("{variant}({})", payloads.join(", ")),
    }
}
