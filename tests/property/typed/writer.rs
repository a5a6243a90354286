//! What is in scope while one program is written, and the random choices.

use super::types::{INT, Ty, Types};
use fastrand::Rng;

#[derive(Clone)]
pub struct Function {
    pub name: String,
    pub params: Vec<Ty>,
    pub result: Ty,
    /// How many rounds it takes as its last argument, if it recurses.
    pub rounds: Option<usize>,
    /// Roughly, how many calls one call of it leads to.
    pub cost: usize,
}

/// Where the code being written stands.
#[derive(Clone, Copy)]
pub struct Context {
    /// What a `return` gives.
    pub result: Ty,
    /// One in so many operations is left unguarded, or none if it is 0.
    pub risk: u8,
    pub is_in_loop: bool,
    pub is_in_lambda: bool,
}

pub struct Writer {
    pub seed: u64,
    pub rng: Rng,
    pub types: Types,
    /// Only earlier ones are called, so there is no recursion but the counted kind.
    pub functions: Vec<Function>,
    pub variables: Vec<(String, Ty)>,
    pub context: Context,
    /// What further calls in the current function may cost.
    pub allowance: usize,
    /// Whether the program may print and spawn, which keeps the evaluator from running it.
    pub has_effects: bool,
    names: usize,
}

impl Writer {
    pub fn new(seed: u64, may_abort: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self {
            seed,
            types: Types::new(&mut rng, seed),
            functions: Vec::new(),
            variables: Vec::new(),
            context: Context {
                result: INT,
                risk: if may_abort { 12 } else { 0 },
                is_in_loop: false,
                is_in_lambda: false,
            },
            allowance: 0,
            has_effects: rng.u8(..if may_abort { 2 } else { 5 }) == 0,
            names: 0,
            rng,
        }
    }

    pub fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        self.rng.choice(choices).unwrap().clone()
    }

    /// Whether the next operation may be one that can abort.
    pub fn dares(&mut self) -> bool {
        self.context.risk > 0 && self.one_in(self.context.risk)
    }

    /// One of the program's types, most often its last and richest.
    pub fn any_type(&mut self) -> Ty {
        let used = &self.types.used;
        used[self.rng.usize(..used.len() + 1).min(used.len() - 1)]
    }

    pub fn new_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    pub fn declare(&mut self, ty: Ty) -> String {
        let name = self.new_name();
        self.variables.push((name.clone(), ty));
        name
    }

    /// A variable of this type: the newest as often as any of the older versions.
    pub fn variable(&mut self, ty: Ty) -> Option<String> {
        let found = Vec::from_iter(self.variables.iter().filter(|it| it.1 == ty));
        let chosen = match self.rng.bool() {
            true => found.last(),
            false => self.rng.choice(&found),
        };
        chosen.map(|it| it.0.clone())
    }

    /// Writes something whose variables and context end with it.
    pub fn scoped(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let (outer, context) = (self.variables.len(), self.context);
        let text = write(self);
        self.variables.truncate(outer);
        self.context = context;
        text
    }

    /// Writes something whose calls may cost so much, apart from those of the function around it.
    pub fn allowing(
        &mut self,
        allowance: usize,
        write: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let outer = std::mem::replace(&mut self.allowance, allowance);
        let text = write(self);
        self.allowance = outer;
        text
    }

    /// Charges a call, if the allowance has room for it.
    pub fn affords(&mut self, cost: usize) -> bool {
        let left = self.allowance.checked_sub(cost);
        left.inspect(|&left| self.allowance = left).is_some()
    }
}
