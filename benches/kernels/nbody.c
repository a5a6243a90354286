// Five planets under gravity, for so many steps. Prints the energy before and after.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define SOLAR_MASS (4.0 * 3.141592653589793 * 3.141592653589793)

typedef struct { double x, y, z, vx, vy, vz, mass; } Body;

static Body planet(double x, double y, double z, double vx, double vy, double vz, double mass) {
    double days = 365.24;
    return (Body){x, y, z, vx * days, vy * days, vz * days, mass * SOLAR_MASS};
}

static Body pushed(Body b, double dx, double dy, double dz, double scale) {
    return (Body){b.x, b.y, b.z, b.vx + dx * scale, b.vy + dy * scale, b.vz + dz * scale, b.mass};
}

static void balance(Body *bodies, long count) {
    for (long i = 1; i < count; i++) {
        Body b = bodies[i];
        bodies[0] = pushed(bodies[0], b.vx, b.vy, b.vz, -b.mass / SOLAR_MASS);
    }
}

static void attract(Body *bodies, long count, long i, double dt) {
    for (long j = i + 1; j < count; j++) {
        Body a = bodies[i];
        Body b = bodies[j];
        double dx = a.x - b.x;
        double dy = a.y - b.y;
        double dz = a.z - b.z;
        double squared = dx * dx + dy * dy + dz * dz;
        double force = dt / (squared * sqrt(squared));
        bodies[i] = pushed(a, dx, dy, dz, -b.mass * force);
        bodies[j] = pushed(b, dx, dy, dz, a.mass * force);
    }
}

static void accelerate(Body *bodies, long count, double dt) {
    for (long i = 0; i < count; i++) attract(bodies, count, i, dt);
}

static void drift(Body *bodies, long count, double dt) {
    for (long i = 0; i < count; i++) {
        Body b = bodies[i];
        bodies[i] = (Body){b.x + dt * b.vx, b.y + dt * b.vy, b.z + dt * b.vz, b.vx, b.vy, b.vz, b.mass};
    }
}

static void advance(Body *bodies, long count, long steps, double dt) {
    for (; steps > 0; steps--) {
        accelerate(bodies, count, dt);
        drift(bodies, count, dt);
    }
}

static double potential(const Body *bodies, long count, long i, double sum) {
    for (long j = i + 1; j < count; j++) {
        Body a = bodies[i];
        Body b = bodies[j];
        double dx = a.x - b.x;
        double dy = a.y - b.y;
        double dz = a.z - b.z;
        sum = sum - a.mass * b.mass / sqrt(dx * dx + dy * dy + dz * dz);
    }
    return sum;
}

static double energy(const Body *bodies, long count) {
    double sum = 0.0;
    for (long i = 0; i < count; i++) {
        Body b = bodies[i];
        double kinetic = 0.5 * b.mass * (b.vx * b.vx + b.vy * b.vy + b.vz * b.vz);
        sum = potential(bodies, count, i, sum + kinetic);
    }
    return sum;
}

int main(int argc, char **argv) {
    Body bodies[] = {
        planet(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0),
        planet(4.841431442464721, -1.1603200440274284, -0.10362204447112311,
               0.001660076642744037, 0.007699011184197404, -0.0000690460016972063, 0.0009547919384243266),
        planet(8.34336671824458, 4.124798564124305, -0.4035234171143214,
               -0.002767425107268624, 0.004998528012349172, 0.00002304172975737639, 0.0002858859806661308),
        planet(12.894369562139131, -15.111151401698631, -0.22330757889265573,
               0.002964601375647612, 0.0023784717395948095, -0.00002965895685402376, 0.00004366244043351563),
        planet(15.379697114850917, -25.919314609987964, 0.17925877295037118,
               0.0026806777249038932, 0.001628241700382423, -0.00009515922545197159, 0.00005151389020466115),
    };
    long count = sizeof bodies / sizeof *bodies;
    balance(bodies, count);
    printf("%.9f\n", energy(bodies, count));
    advance(bodies, count, atol(argv[1]), 0.01);
    printf("%.9f\n", energy(bodies, count));
    return 0;
}
