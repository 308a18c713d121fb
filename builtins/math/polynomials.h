// Made by polynomials.sollya, which says what each stands for. The constant term comes first.
#if PRECISION == 32
// Fitted to 155 % of a rounding error.
POLYNOMIAL(expTail,
  0x1.fffff6p-1, 0x1.fffdc4p-2, 0x1.555a7ap-3, 0x1.573ac2p-5,
  0x1.0fa364p-7)
// Fitted to 159 % of a rounding error.
POLYNOMIAL(exp2Tail,
  0x1.62e42ap-1, 0x1.ebf9bap-3, 0x1.c6b69cp-5, 0x1.3ceb06p-7,
  0x1.5bfc72p-10)
// Fitted to 7 % of a rounding error.
POLYNOMIAL(powerTail,
  0x1.62e43p-1, 0x1.ebfbd8p-3, 0x1.c6af74p-5, 0x1.3b3096p-7,
  0x1.5f0ca8p-10, 0x1.3fad5cp-13)
// Fitted to 155 % of a rounding error.
POLYNOMIAL(exp10Tail,
  0x1.26bb16p1, 0x1.5350d2p1, 0x1.047444p1, 0x1.2d818cp0,
  0x1.12b884p-1)
// Fitted to 24 % of a rounding error.
POLYNOMIAL(expm1Tail,
  0x1.fffffep-2, 0x1.5554bp-3, 0x1.555716p-5, 0x1.122796p-7,
  0x1.6b7354p-10)
// Fitted to 51 % of a rounding error.
POLYNOMIAL(logTail,
  -0x1.fffffap-2, 0x1.5556f4p-2, -0x1.0004bp-2, 0x1.98d2aap-3,
  -0x1.535a14p-3, 0x1.31837ep-3, -0x1.251642p-3, 0x1.65f522p-4)
// Fitted to 1866 % of a rounding error.
POLYNOMIAL(roughLog2,
  0x1.71548ep0, -0x1.71569p-1, 0x1.ec294ep-2, -0x1.6fff76p-2,
  0x1.2ece4cp-2, -0x1.13c5cap-2, 0x1.5f607cp-3)
// Fitted to 4859 % of a rounding error.
POLYNOMIAL(roughExp2Tail,
  0x1.62d6c6p-1, 0x1.ee2454p-3, 0x1.abf854p-5, 0x1.b7f75ap-7)
// Fitted to 2 % of a rounding error.
POLYNOMIAL(atanhTail,
  0x1.55557ap-2, 0x1.995ed6p-3, 0x1.31e096p-3)
// Fitted to 13 % of a rounding error.
POLYNOMIAL(halfTurnSineTail,
  -0x1.55554ap-3, 0x1.110e88p-7, -0x1.9f61c6p-13, 0x1.5cefd2p-19)
// Fitted to 10 % of a rounding error.
POLYNOMIAL(sineTail,
  -0x1.55554p-3, 0x1.110548p-7, -0x1.98a08cp-13)
// Fitted to 94 % of a rounding error.
POLYNOMIAL(cosineTail,
  -0x1.ffff9cp-2, 0x1.553a38p-5, -0x1.639b12p-10)
// Fitted to 9 % of a rounding error.
POLYNOMIAL(arcsineTail,
  0x1.5555c8p-3, 0x1.330206p-4, 0x1.747b72p-5, 0x1.8c415ap-6,
  0x1.5959aap-5)
// Fitted to 185 % of a rounding error.
POLYNOMIAL(arctangentTail,
  -0x1.5552dep-2, 0x1.99127cp-3, -0x1.1f916ap-3, 0x1.985134p-4,
  -0x1.ed3512p-5, 0x1.95465p-6, -0x1.3c158p-8)
// Fitted to 408 % of a rounding error.
POLYNOMIAL(erfExponent,
  0x1.20dd78p0, 0x1.45f0ecp-1, 0x1.a5ac5ap-4, -0x1.44acacp-6,
  0x1.10b668p-10, 0x1.25c9bap-11, -0x1.c6258cp-14)
// Fitted to 117 % of a rounding error.
POLYNOMIAL(erfcFactor,
  0x1.058672p0, -0x1.5fd39p-1, 0x1.1e2d48p-2, -0x1.2a7a52p-5,
  -0x1.5ffbf4p-6, 0x1.a5e978p-8, 0x1.8675fep-9, -0x1.8c2974p-11,
  -0x1.e47324p-12)
#else
// Fitted to 5 % of a rounding error.
POLYNOMIAL(expTail,
  0x1p0, 0x1.000000000000cp-1, 0x1.555555555551bp-3, 0x1.555555554fe61p-5,
  0x1.111111111fa0bp-7, 0x1.6c16c185eb975p-10, 0x1.a01a015589c91p-13, 0x1.a019960d73afp-16,
  0x1.71dec61e2d80ap-19, 0x1.28b0a7b21d906p-22, 0x1.ae14842440871p-26)
// Fitted to 6 % of a rounding error.
POLYNOMIAL(exp2Tail,
  0x1.62e42fefa39efp-1, 0x1.ebfbdff82c5a6p-3, 0x1.c6b08d704a12cp-5, 0x1.3b2ab6fb9fd9dp-7,
  0x1.5d87fe789e99p-10, 0x1.4309130f6fc36p-13, 0x1.ffcbfc667752fp-17, 0x1.62bfc64f78edcp-20,
  0x1.b52522db2536dp-24, 0x1.e61d57b36be8ap-28, 0x1.e972f12c4fed4p-32)
// Fitted to 6 % of a rounding error.
POLYNOMIAL(powerTail,
  0x1.62e42fefa39efp-1, 0x1.ebfbdff82c5a6p-3, 0x1.c6b08d704a12cp-5, 0x1.3b2ab6fb9fd9dp-7,
  0x1.5d87fe789e99p-10, 0x1.4309130f6fc36p-13, 0x1.ffcbfc667752fp-17, 0x1.62bfc64f78edcp-20,
  0x1.b52522db2536dp-24, 0x1.e61d57b36be8ap-28, 0x1.e972f12c4fed4p-32)
// Fitted to 5 % of a rounding error.
POLYNOMIAL(exp10Tail,
  0x1.26bb1bbb55516p1, 0x1.53524c73cea76p1, 0x1.0470591de2b43p1, 0x1.2bd7609fd5323p0,
  0x1.1429ffd22171bp-1, 0x1.a7ed70a101097p-3, 0x1.16e4dee45917ap-4, 0x1.41165fb7f32a6p-6,
  0x1.4899f678c7627p-8, 0x1.2f72fc1510d66p-10, 0x1.f7396c6229cbcp-13)
// Fitted to 18 % of a rounding error.
POLYNOMIAL(expm1Tail,
  0x1.0000000000005p-1, 0x1.555555555553bp-3, 0x1.5555555552108p-5, 0x1.1111111118833p-7,
  0x1.6c16c17f30addp-10, 0x1.a01a0177f23abp-13, 0x1.a019a69b79695p-16, 0x1.71de81058c102p-19,
  0x1.28a29620270dfp-22, 0x1.ae7787d7933fbp-26)
// Fitted to 2 % of a rounding error.
POLYNOMIAL(logTail,
  0x1.5555555555592p-1, 0x1.999999997ff2bp-2, 0x1.24924941e082ap-2, 0x1.c71c52148103cp-3,
  0x1.74663d045e5e9p-3, 0x1.39a1e2da185b1p-3, 0x1.2f041b981fba1p-3)
// Fitted to 1 % of a rounding error.
POLYNOMIAL(atanhTail,
  0x1.9999999999d1p-3, 0x1.2492492439995p-3, 0x1.c71c724b4766p-4, 0x1.745ce1d24e85bp-4,
  0x1.3b2022fa5a663p-4, 0x1.0f6763db991a2p-4, 0x1.0f0ccce472ad6p-4)
// Fitted to 1 % of a rounding error.
POLYNOMIAL(halfTurnSineTail,
  -0x1.5555555555555p-3, 0x1.11111111110c8p-7, -0x1.a01a01a014d77p-13, 0x1.71de3a52a124ep-19,
  -0x1.ae6454d4c2c1ep-26, 0x1.6123cd208ce83p-33, -0x1.ae438c4569b74p-41, 0x1.883397b046c35p-49)
// Fitted to 4 % of a rounding error.
POLYNOMIAL(sineTail,
  -0x1.5555555555548p-3, 0x1.111111110f751p-7, -0x1.a01a019befb93p-13, 0x1.71de355c5f14p-19,
  -0x1.ae5e52092adc8p-26, 0x1.5d8d6e1091ee7p-33)
// Fitted to 56 % of a rounding error.
POLYNOMIAL(cosineTail,
  -0x1.fffffffffff95p-2, 0x1.555555554efa6p-5, -0x1.6c16c163faec9p-10, 0x1.a019f80f4565dp-16,
  -0x1.27df40cee5ab1p-22, 0x1.1b8a154be3538p-29)
// Fitted to 14 % of a rounding error.
POLYNOMIAL(arcsineTail,
  0x1.555555555539p-3, 0x1.333333336e80fp-4, 0x1.6db6db427a4f8p-5, 0x1.f1c72c38fb344p-6,
  0x1.6e89f44019716p-6, 0x1.1c6be1a68877ap-6, 0x1.c6fdc1aa864e6p-7, 0x1.8ec2fca718f46p-7,
  0x1.abcf5ccbf29f3p-8, 0x1.3ff4a99a691fep-6, -0x1.09d328454a0f9p-6, 0x1.056d6c880ea74p-5)
// Fitted to 26 % of a rounding error.
POLYNOMIAL(arctangentTail,
  -0x1.555555555544cp-2, 0x1.999999998411p-3, -0x1.2492491fa2135p-3, 0x1.c71c709e19f6ap-4,
  -0x1.745d023105373p-4, 0x1.3b12b2e8e2c1ep-4, -0x1.11089d02dcfdbp-4, 0x1.e1781735a63abp-5,
  -0x1.ad32ba4da46e6p-5, 0x1.7ee3f62bd9145p-5, -0x1.4f4521c59fb28p-5, 0x1.1715daf783915p-5,
  -0x1.a726a8fb2abcap-6, 0x1.162c3d71d0e15p-6, -0x1.2cf76bafd3c62p-7, 0x1.f96cc69033c3cp-9,
  -0x1.312a3e853e148p-10, 0x1.d3bb102ccc254p-13, -0x1.53e5c845bf4eap-16)
// Fitted to 284 % of a rounding error.
POLYNOMIAL(erfExponent,
  0x1.20dd750429b6bp0, 0x1.45f306dc9cc76p-1, 0x1.a4f4e2a146a2fp-4, -0x1.3966856e56f9bp-6,
  -0x1.b6b7698d688b3p-13, 0x1.bca74343bbe1cp-10, -0x1.356cc21ad8f93p-11, 0x1.b54c4bea9814dp-16,
  0x1.0c93ca5bd7735p-14, -0x1.e476d0dd0aa46p-16, 0x1.2745c42fcf497p-19, 0x1.187ac1d015beep-18,
  -0x1.88aa6787b3fd8p-19, 0x1.39856e541c1dap-20, -0x1.63463c9162977p-22, 0x1.2bbd3b5ffde1dp-24,
  -0x1.7906216987e34p-27, 0x1.5878587291195p-30, -0x1.b034ba26293f6p-34, 0x1.4c9533609e117p-38,
  -0x1.d82bbf3088cfdp-44)
// Fitted to 217 % of a rounding error.
POLYNOMIAL(erfcFactor,
  0x1.18932bf08e155p0, -0x1.f3fe31ecb49d7p-1, 0x1.8be202d26c659p-1, -0x1.14eacb1acf987p-1,
  0x1.52cac23714179p-2, -0x1.645fd8a505c4fp-3, 0x1.38dbd2c7ab73bp-4, -0x1.b00c050cb517ep-6,
  0x1.908f47ee1ae0ap-8, -0x1.269b8c487d135p-12, -0x1.dd28947b823dep-12, 0x1.72cfa052c9742p-13,
  -0x1.e74aeb6a00b1ep-19, -0x1.3c984f97d5965p-16, 0x1.3a3f8934b7087p-18, 0x1.82620e1c67e1cp-20,
  -0x1.bc1dd2b293f1cp-21, -0x1.7d59cc5edb479p-24, 0x1.c8cc23b5cd07dp-24, 0x1.96237387134d8p-28,
  -0x1.f8abac4f2a074p-28)
#endif
