// What device code uses of this is built in.
#pragma once
