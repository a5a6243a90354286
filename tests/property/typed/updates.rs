//! A new version of a value, changed at some depth. The old one is given as a place, such as
//! `rows[0].cells`, which may be written several times.

use super::types::{BOOL, INT, STR, Shape, Ty, applied};
use super::writer::Writer;

impl Writer {
    pub fn update(&mut self, ty: Ty, old: &str, depth: usize) -> String {
        if self.one_in(4)
            && let Some(call) = self.call(ty, Some(old), depth)
        {
            return call;
        }
        match self.types.shape(ty) {
            Shape::Int => self.arithmetic(old, depth),
            Shape::Bool => format!("(!{old})"),
            Shape::Str => self.text_update(old, depth),
            Shape::List(element) => self.list_update(ty, element, old, depth),
            Shape::Map(key, value) => self.map_update(key, value, old, depth),
            Shape::Set => {
                match self.pick(&["insert", "remove", "union", "intersection", "difference"]) {
                    verb @ ("insert" | "remove") => format!("{old}.{verb}({})", self.key(INT)),
                    verb if self.one_in(2) => {
                        format!("{old}.{verb}({})", self.expression(ty, depth))
                    }
                    verb => format!("{}.{verb}({old})", self.expression(ty, depth)),
                }
            }
            Shape::Record(mut fields) => {
                let changed = self.pick(&fields).0;
                self.rng.shuffle(&mut fields);
                let field = |(field, ty): (String, Ty)| {
                    let mut value = format!("{old}.{field}");
                    if field == changed || self.one_in(5) {
                        value = self.update(ty, &value, depth);
                    }
                    format!(".{field} = {value}")
                };
                let fields = Vec::from_iter(fields.into_iter().map(field)).join(", ");
                format!("({} {{{fields}}})", self.types.name(ty))
            }
            Shape::Option(payload) => {
                let variants = [
                    ("Some".to_owned(), vec![payload]),
                    ("None".to_owned(), Vec::new()),
                ];
                self.variant_update(ty, &variants, old, depth)
            }
            Shape::Sum(variants) => self.variant_update(ty, &variants, old, depth),
            Shape::Byte | Shape::Closure(..) => self.construction(ty, depth),
        }
    }

    /// A value made large, so that sharing it takes another way through the runtime.
    pub fn enlarged(&mut self, ty: Ty, small: &str) -> String {
        let size = format!("{} + {}", self.size(), self.key(INT));
        match self.types.shape(ty) {
            Shape::Str => format!(
                "({small} + str_repeat({}, {size}))",
                self.pick(&["\"abcde\"", "\"né\""])
            ),
            Shape::List(element) => format!("{small}.grow({size}, {})", self.fresh(element)),
            Shape::Map(STR, value) => format!("by_text({small}, {size}, {})", self.fresh(value)),
            Shape::Map(_, value) => format!("by_number({small}, {size}, {})", self.fresh(value)),
            Shape::Set => format!("numbers({small}, {size})"),
            _ => small.to_owned(),
        }
    }

    fn arithmetic(&mut self, old: &str, depth: usize) -> String {
        let other = self.expression(INT, depth);
        match self.rng.u8(..4) {
            _ if self.dares() => format!("({old} {} {other})", self.pick(&["+", "*", "/", "%"])),
            0 => format!("(({old} & 1023) + 1)"),
            1 => format!("wrapping_add({old}, {other})"),
            2 => format!("({old} % 100 - {other} % 7)"),
            _ => format!("({old} ^ {other})"),
        }
    }

    fn text_update(&mut self, old: &str, depth: usize) -> String {
        let piece = format!(
            "str_slice({}, 0, {})",
            self.expression(STR, depth),
            self.size()
        );
        match self.rng.u8(..6) {
            0 => format!("({piece} + {old})"),
            1 => format!("f\"{{{old}}}-{{{piece}}}\""),
            2 => format!("str_slice({old}, {}, {old}.len())", self.key(INT)),
            3 => format!("str_slice({old}, 0, {old}.len() - {})", self.key(INT)),
            _ => format!("({old} + {piece})"),
        }
    }

    fn list_update(&mut self, ty: Ty, element: Ty, old: &str, depth: usize) -> String {
        let replaced = match self.rng.u8(..8) {
            0..=2 => {
                let at = self.position(old);
                // A tree holds lists of trees, so the descent must end somewhere.
                let value = match self.one_in(4) {
                    true => self.expression(element, depth),
                    false => self.update(element, &format!("{old}[{at}]"), depth),
                };
                format!("{old}.with({at}, {value})")
            }
            3 => {
                let [i, j] = [(); 2].map(|()| self.position(old));
                format!("{old}.with({i}, {old}[{j}]).with({j}, {old}[{i}])")
            }
            4 if self.one_in(3) => {
                let (at, value) = (self.position(old), self.fresh(element));
                format!("{old}.fill({at}, min(2, {old}.len() - {at}), {value})")
            }
            _ => {
                let once = self.resized(ty, element, old, old, depth);
                return match self.one_in(3) {
                    true => self.resized(ty, element, &once, old, depth),
                    false => once,
                };
            }
        };
        format!(
            "({old}.len() > 0 ? {replaced} : {})",
            self.expression(ty, 0)
        )
    }

    /// A list made longer or shorter at either end, perhaps by what is read from the old one.
    fn resized(&mut self, ty: Ty, element: Ty, list: &str, old: &str, depth: usize) -> String {
        match self.rng.u8(..12) {
            0..=3 => format!("{list}.concat([{}])", self.expression(element, depth)),
            4 => format!("[{}].concat({list})", self.expression(element, depth)),
            5 => format!("{list}.concat({}[..20])", self.expression(ty, depth)),
            6 => format!("{}[..20].concat({list})", self.expression(ty, depth)),
            7 => format!("{list}[1..]"),
            8 => format!("{list}[..({old}.len() - 1)]"),
            9 => format!("{list}[{}..{}]", self.key(INT), self.size()),
            10 if element == INT || element == STR => format!("sort({list})"),
            10 => format!("{list}.reverse()"),
            _ => format!("{list}.grow({}, {})", self.key(INT), self.fresh(element)),
        }
    }

    fn map_update(&mut self, key: Ty, value: Ty, old: &str, depth: usize) -> String {
        let key = self.key(key);
        match self.rng.u8(..6) {
            0 => format!("{old}.remove({key})"),
            1 | 2 => format!("{old}.insert({key}, {})", self.expression(value, depth)),
            3 => self.scoped(|this| {
                let (condition, fallback) = (this.expression(BOOL, 0), this.fresh(value));
                let held = this.declare(value);
                let (ty, new) = (this.types.name(value), this.update(value, &held, depth));
                format!(
                    "(if ({condition}) {{ {ty} {held} = {old}[{key}] else {{ {fallback} }}; \
                     {old}.insert({key}, {new}) }} else {{ {old} }})"
                )
            }),
            _ => {
                let held = format!("({old}[{key}] else {{ {} }})", self.fresh(value));
                format!("{old}.insert({key}, {})", self.update(value, &held, depth))
            }
        }
    }

    fn variant_update(
        &mut self,
        ty: Ty,
        variants: &[(String, Vec<Ty>)],
        old: &str,
        depth: usize,
    ) -> String {
        self.arms(old, variants, |this, variant, binders| {
            if binders.is_empty() {
                return this.expression(ty, depth);
            }
            let payload = |(binder, ty): &(String, Ty)| match this.one_in(3) {
                true => binder.clone(),
                false => this.update(*ty, binder, depth.saturating_sub(1)),
            };
            applied(variant, &Vec::from_iter(binders.iter().map(payload)))
        })
    }
}
