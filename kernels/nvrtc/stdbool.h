// bool is a keyword.
#pragma once
